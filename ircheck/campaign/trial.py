"""What a worker does with program numbers: generate each program, examine it, and measure it."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from ircheck.campaign.examine.failure import Failure, Suspect
from ircheck.campaign.examine.lab import Examination, new_walk
from ircheck.campaign.examine.routes import (
    PE_AND_DCE,
    SOLVER_PASSES,
    Route,
    draw_routes,
    split_route,
    validated,
)
from ircheck.campaign.examine.steps import Failed, Stage
from ircheck.campaign.examine.walk import Walk
from ircheck.campaign.examine.worker import Inside
from ircheck.campaign.programs import program_of
from ircheck.campaign.settings import Settings
from ircheck.choices import SeededChoices
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Returned
from ircheck.llvm import compiled_together, llvm_seconds
from ircheck.ops.evaluate import remembered_results
from ircheck.ops.hazards import HAZARDS
from ircheck.oracles.activity import count_overhead, measure_activity
from ircheck.oracles.invariants import ill_formed

# What PE and DCE remove is counted on one program in so many.
OVERHEAD_SAMPLE = 10
_SPELLINGS = 1 << 20
_NO_PROGRAM = Stage(Module({}), ())


def run_trial(inside: Inside, settings: Settings, index: int, noting: bool) -> Examination:
    trial, in_llvm = _Trial(inside, settings, index, noting), llvm_seconds()
    _advance([trial], _Trial.generate, _Trial.measure, _Trial.transform, _Trial.compare_passes)
    _advance([trial], _Trial.compile, _Trial.compare_targets, _Trial.measure_removed)
    trial.walk.tally.add("floor", "llvm", llvm_seconds() - in_llvm)
    return trial.examination()


def run_batch(inside: Inside, settings: Settings, indices: Sequence[int]) -> list[Examination]:
    """The same as a trial of each. Taking all through one phase at a time keeps the CPU's caches warm."""
    if len(indices) == 1:
        return [run_trial(inside, settings, indices[0], False)]
    trials, in_llvm = [_Trial(inside, settings, index, False) for index in indices], llvm_seconds()
    shared = trials[0].walk.tally
    with remembered_results():
        _advance(trials, _Trial.generate, _Trial.measure, _Trial.transform, _Trial.compare_passes)
        try:
            with compiled_together():
                _advance(trials, _Trial.compile)
                inside.allow(settings.limits.timeout)
                start = time.thread_time()
        except RuntimeError:
            # LLVM refused the code, and cannot say whose it was.
            return [run_trial(inside, settings, index, False) for index in indices]
        shared.add("seconds", "compile for llvm", time.thread_time() - start)
        _advance(trials, _Trial.compare_targets, _Trial.measure_removed)
    shared.add("floor", "llvm", llvm_seconds() - in_llvm)
    return [trial.examination() for trial in trials]


class _Trial:
    """One program on its way through the phases, each of which may raise Failed."""

    def __init__(self, inside: Inside, settings: Settings, index: int, noting: bool) -> None:
        inside.program = index
        self.walk = new_walk(inside, settings.limits, noting)
        self.failure: Failure | None = None
        self._settings = settings
        self._index = index
        self._originals = inside.cargo
        self._source = _NO_PROGRAM

    def generate(self) -> None:
        with self.walk.step("generate", Suspect("generator", Route(), _NO_PROGRAM.module, ())):
            program = program_of(self._settings, self._index, self._originals)
        self._source = Stage(program.module, program.inputs)

    def measure(self) -> None:
        _measure(self.walk, self._source)

    def transform(self) -> None:
        settings = self._settings
        choose = SeededChoices(f"routes {settings.seed} {self._index}")
        routes = draw_routes(choose, self.walk.catalog, settings.avoided)
        if settings.validate:
            ours = () if settings.passes or settings.target else (Route(SOLVER_PASSES),)
            routes = validated((*ours, *routes))
        hazards = frozenset(settings.avoided).intersection(HAZARDS)
        routes = tuple([replace(route, avoided=hazards, strict=settings.strict) for route in routes])
        formats = (split_route(route, self.walk.catalog)[2] for route in routes)
        if (settings.passes or settings.target) and any(each and each.varies_spelling for each in formats):
            spelling = choose.below(_SPELLINGS)
            routes = tuple([replace(route, spelling=spelling) for route in routes])
        self.walk.transform(self._source, routes)

    def compare_passes(self) -> None:
        self.walk.compare_passes()

    def compile(self) -> None:
        self.walk.compile()

    def compare_targets(self) -> None:
        self.walk.compare_targets()

    def measure_removed(self) -> None:
        trails = self.walk.trails if self._index % OVERHEAD_SAMPLE == 0 else ()
        for trail in [each for each in trails if each.route.passes == PE_AND_DCE][:1]:
            _measure_removed(self.walk, self._source, trail.stages[-1])

    def examination(self) -> Examination:
        source, tally = self._source, self.walk.tally
        # Nobody else is blamed for a program that was wrong to begin with.
        if self.failure and source is not _NO_PROGRAM and (message := ill_formed(source.module)):
            suspect = Suspect("generator", Route(), source.module, source.inputs)
            return Examination(Failure(suspect, "ill-formed", message), tally)
        self.walk.settle(self.failure)
        return Examination(self.failure, tally)


def _advance(trials: Sequence[_Trial], *phases: Callable[[_Trial], None]) -> None:
    for phase, trial in itertools.product(phases, trials):
        if trial.failure is None:
            try:
                phase(trial)
            except Failed as failed:
                trial.failure = failed.failure


def _measure(walk: Walk, source: Stage) -> None:
    with walk.interpreting("interpret", source, 2):
        activity = measure_activity(source.module, source.inputs, walk.budget)
    source.runs = activity.runs
    tally = walk.tally
    tally.add("programs", "nodes", activity.nodes)
    tally.add("programs", "operator_calls", activity.operator_calls)
    tally.add("programs", "result_varies", activity.result_varies)
    tally.add("programs", "branch_varies", activity.branch_varies)
    tally.mark("features", *activity.features)
    tally.mark("pairs", *map(" ".join, activity.operators))


def _measure_removed(walk: Walk, source: Stage, residual: Stage) -> None:
    references = walk.references(source)
    inputs = [each.args for each in references if isinstance(each.run.outcome, Returned)]
    for name, stage in (("source", source), ("residual", residual)):
        with walk.interpreting("interpret", stage, 2):
            walk.tally.add("overhead", name, count_overhead(stage.module, inputs, walk.budget)[1])
