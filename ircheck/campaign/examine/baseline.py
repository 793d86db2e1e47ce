"""Holds a build to another build, where the interpreter cannot say what is right."""

from collections.abc import Sequence
from dataclasses import replace

from ircheck.campaign.examine.failure import Failure, Inputs, Suspect, answer_of
from ircheck.campaign.examine.steps import Failed, Stage, Steps
from ircheck.ir.runs import NO_HOOKS, Returned, Run
from ircheck.ir.values import Value, detached
from ircheck.oracles.agreement import Reference
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.pairing import Runner, check_pair, moves_with_constants
from ircheck.oracles.verdict import Disagree, Inconclusive, Verdict, no_value
from ircheck.targets.interface import Executable, Target

# Who is blamed while the build of a program that we cannot import runs as the baseline.
REFERENCE = "the reference build"
# The work of such a program is unknown, so a run gets the time of this many calls: about a minute.
_BLIND_CALLS = 120_000

Side = tuple[Executable, Suspect]


def compare_builds(
    steps: Steps, stage: Stage, baseline: Side, other: Side, precision: str | None, target: Target | None
) -> list[Verdict]:
    """With a `target`, the stage can be interpreted, and what traps or is undefined there is not run."""
    verdicts: list[Verdict] = []
    for at, args in enumerate(stage.inputs):
        if target and (excuse := _excuse(steps.references(stage)[at], target)):
            verdicts.append(excuse)
            continue
        inputs = stage.inputs[: at + 1]
        runners = _runner(steps, baseline, inputs), _runner(steps, other, inputs)
        expected, verdict = check_pair(*runners, args, precision)
        differs = isinstance(verdict, Disagree)
        if differs and target and precision and moves_with_constants(steps.references(stage)[at], precision):
            verdict = Inconclusive("the results differ, but rounding the constants may explain it")
        if isinstance(verdict, Disagree):
            suspect = replace(other[1], inputs=inputs)
            answers = {baseline[1].name: answer_of(expected), suspect.name: answer_of(verdict.actual)}
            raise Failed(Failure(suspect, "wrong-result", verdict.message, answers=answers))
        verdicts.append(verdict)
    return verdicts


def _runner(steps: Steps, side: Side, inputs: Inputs) -> Runner:
    executable, suspect = side

    def run(args: Sequence[Value]) -> Run:
        with steps.step("run targets and compare", replace(suspect, inputs=inputs), _BLIND_CALLS):
            return executable(tuple(map(detached, args)), steps.budget, NO_HOOKS)

    return run


def _excuse(reference: Reference, target: Target) -> Inconclusive | None:
    if not isinstance(reference.run.outcome, Returned):
        return no_value(reference.run)
    met = target.undefined & hazards_met(reference.module, reference.args, reference.budget)
    return Inconclusive(f"{target.name} leaves {min(met)} undefined") if met else None
