"""What a worker does with one program number: generate the program, examine it, and measure it."""

from ircheck.campaign.examine import Examiner, Failed, Stage
from ircheck.campaign.failure import Failure, Suspect
from ircheck.campaign.lab import Examination, new_examiner
from ircheck.campaign.routes import PE_AND_DCE, Route, draw_routes
from ircheck.campaign.sandbox import Inside
from ircheck.campaign.settings import Settings
from ircheck.choices import SeededChoices
from ircheck.generators import program_at
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Returned
from ircheck.llvm import llvm_seconds
from ircheck.oracles.activity import count_overhead, measure_activity
from ircheck.oracles.invariants import ill_formed

# What PE and DCE remove is counted on one program in so many.
OVERHEAD_SAMPLE = 10


def run_trial(inside: Inside, settings: Settings, index: int, noting: bool) -> Examination:
    examiner = new_examiner(inside, settings.limits, noting)
    tally, in_llvm = examiner.tally, llvm_seconds()
    source = None
    try:
        with examiner.step("generate", Suspect("generator", Route(), Module({}), ())):
            program = program_at(settings.seed, index, settings.profile)
        source = Stage(program.module, program.inputs)
        _measure(examiner, source)
        choose = SeededChoices(f"routes {settings.seed} {index}")
        examiner.follow(source, draw_routes(choose, settings.passes, settings.target))
        if index % OVERHEAD_SAMPLE == 0 and PE_AND_DCE in examiner.last_stages:
            _measure_removed(examiner, source, examiner.last_stages[PE_AND_DCE])
    except Failed as failed:
        # Nobody else is blamed for a program that was wrong to begin with.
        if source and (message := ill_formed(source.module)):
            suspect = Suspect("generator", Route(), source.module, source.inputs)
            return Examination(Failure(suspect, "ill-formed", message), tally)
        return Examination(failed.failure, tally)
    tally.add("floor", "llvm", llvm_seconds() - in_llvm)
    return Examination(None, tally)


def _measure(examiner: Examiner, source: Stage) -> None:
    with examiner.interpreting("interpret", source, 2):
        activity = measure_activity(source.module, source.inputs, examiner.budget)
    source.runs = activity.runs
    tally = examiner.tally
    tally.add("programs", "nodes", activity.nodes)
    tally.add("programs", "operator_calls", activity.operator_calls)
    tally.add("programs", "result_varies", activity.result_varies)
    tally.add("programs", "branch_varies", activity.branch_varies)
    tally.mark("features", *activity.features)
    tally.mark("pairs", *map(" ".join, activity.operators))


def _measure_removed(examiner: Examiner, source: Stage, residual: Stage) -> None:
    references = examiner.references(source)
    inputs = [each.args for each in references if isinstance(each.run.outcome, Returned)]
    for name, stage in (("source", source), ("residual", residual)):
        with examiner.interpreting("interpret", stage, 2):
            examiner.tally.add("overhead", name, count_overhead(stage.module, inputs, examiner.budget)[1])
