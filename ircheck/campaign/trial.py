"""What a worker does with program numbers: generate each program, examine it, and measure it."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from ircheck.campaign.aiming.aimer import Aimer, aims_of
from ircheck.campaign.aiming.lines import tally_lines, traced
from ircheck.campaign.aiming.triggers import Sighting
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
from ircheck.campaign.examine.together import build_together
from ircheck.campaign.examine.walk import Walk
from ircheck.campaign.programs import is_idiom, program_of
from ircheck.campaign.sandbox.worker import Inside
from ircheck.campaign.settings import Settings
from ircheck.campaign.subjects.catalog import Card, Catalog
from ircheck.choices import SeededChoices
from ircheck.generators import Program
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Returned
from ircheck.llvm import compiled_together, llvm_seconds
from ircheck.ops.evaluate import remembered_results
from ircheck.ops.hazards import HAZARDS
from ircheck.oracles.activity import count_overhead, measure_activity
from ircheck.oracles.invariants import ill_formed

# What PE and DCE remove is counted on one program in so many.
OVERHEAD_SAMPLE = 10
# Of the programs for a compiler, those that are aimed at one of its own passes.
_AIMED_SHARE = 0.4
_SPELLINGS = 1 << 20
_NO_PROGRAM = Stage(Module({}), ())


def run_trial(
    inside: Inside, settings: Settings, index: int, sightings: Sequence[Sighting], noting: bool
) -> Examination:
    trial, in_llvm = _Trial(inside, settings, index, sightings, noting), llvm_seconds()
    _advance([trial], _Trial.generate, _Trial.measure, _Trial.transform, _Trial.compare_passes)
    _advance([trial], _Trial.compile, _Trial.compare_targets, _Trial.measure_removed)
    trial.walk.tally.add("floor", "llvm", llvm_seconds() - in_llvm)
    return trial.examination()


def run_batch(
    inside: Inside, settings: Settings, indices: Sequence[int], sightings: Sequence[Sighting]
) -> list[Examination]:
    """The same as a trial of each. Taking all through one phase at a time keeps the CPU's caches warm."""
    if len(indices) == 1:
        return [run_trial(inside, settings, indices[0], sightings, False)]
    trials, in_llvm = [_Trial(inside, settings, index, sightings, False) for index in indices], llvm_seconds()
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
            return [run_trial(inside, settings, index, sightings, False) for index in indices]
        shared.add("seconds", "compile for llvm", time.thread_time() - start)
        build_together([each.walk for each in trials if each.failure is None])
        _advance(trials, _Trial.compare_targets, _Trial.measure_removed)
    shared.add("floor", "llvm", llvm_seconds() - in_llvm)
    return [trial.examination() for trial in trials]


class _Trial:
    """One program on its way through the phases, each of which may raise Failed."""

    def __init__(
        self, inside: Inside, settings: Settings, index: int, sightings: Sequence[Sighting], noting: bool
    ) -> None:
        inside.program = index
        self.walk = new_walk(inside, settings.limits, noting)
        self.walk.seeks_inputs = True
        self.failure: Failure | None = None
        self._settings = settings
        self._index = index
        self._originals = inside.cargo
        self._source = _NO_PROGRAM
        self._routes = _routes_for(self.walk.catalog, settings, index)
        self._aimer: Aimer | None = None
        unaimed = not self._originals and is_idiom(settings, index)
        aims = [] if unaimed else aims_of(self.walk.catalog, settings)
        if aims and (settings.passes or SeededChoices(f"aimed {settings.seed} {index}").chance(_AIMED_SHARE)):
            self._aimer = Aimer(self.walk, settings, index, aims, sightings, self._routes[0].spelling)
        if not all(Card(name).stock for name in settings.passes):
            self.walk.around_pass = traced

    def generate(self) -> None:
        with self.walk.step("generate", Suspect("generator", Route(), _NO_PROGRAM.module, ())):
            program = self._aimed() or program_of(self._settings, self._index, self._originals)
        self._source = Stage(program.module, program.inputs)
        if self._originals:
            self.walk.size_up(self._source)

    def _aimed(self) -> Program | None:
        aimer, settings, index = self._aimer, self._settings, self._index
        if aimer is None:
            return None
        if self._originals:
            program = aimer.first_rewritten(
                lambda at: program_of(settings, index + (at << 40), self._originals)
            )
        elif (found := aimer.program()) is None:
            return None
        else:
            program = found
        self._routes = [
            replace(
                each,
                passes=each.passes if settings.passes else aimer.route.passes,
                spelling=aimer.route.spelling,
            )
            for each in self._routes
        ]
        return program

    def measure(self) -> None:
        _measure(self.walk, self._source)

    def transform(self) -> None:
        self.walk.transform(self._source, self._routes)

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
        failure, found = self.failure, []
        if self._aimer:
            # A pass that failed while it was aimed at has failed, even if it did not do so again.
            failure, found = failure or self._aimer.failure, [*self._aimer.found, *self._aimer.leads]
        self.walk.settle(failure)
        if self.walk.around_pass is traced and tally.table("pass_runs"):
            tally_lines(tally)
        return Examination(failure, tally, answer=found)


def _routes_for(catalog: Catalog, settings: Settings, index: int) -> Sequence[Route]:
    choose = SeededChoices(f"routes {settings.seed} {index}")
    routes = draw_routes(choose, catalog, settings.avoided)
    if settings.validate:
        ours = () if settings.passes or settings.target else (Route(SOLVER_PASSES),)
        routes = validated((*ours, *routes))
    if not (settings.passes or settings.target):
        return routes
    formats = (split_route(route, catalog)[2] for route in routes)
    spelling = choose.below(_SPELLINGS) if any(each and each.varies_spelling for each in formats) else 0
    hazards = frozenset(settings.avoided).intersection(HAZARDS)
    return [replace(each, avoided=hazards, strict=settings.strict, spelling=spelling) for each in routes]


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
