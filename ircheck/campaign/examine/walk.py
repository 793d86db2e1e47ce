"""Takes one program along its routes, and blames the first step that goes wrong."""

import itertools
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from ircheck.campaign.examine.excursion import Excursion
from ircheck.campaign.examine.failure import Failure, Inputs, Suspect, answer_of
from ircheck.campaign.examine.limits import Limits
from ircheck.campaign.examine.routes import Route, split_route
from ircheck.campaign.examine.solver import assumed, more_inputs, prove
from ircheck.campaign.examine.steps import Failed, Stage, Steps
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.campaign.subjects.copies import apply_to_copy, compile_copy, mapped_args
from ircheck.generators.aiming import really_rewrote
from ircheck.interpreter import interpret
from ircheck.ir.errors import InputError
from ircheck.ir.fit import require_fit
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Exhausted
from ircheck.oracles.agreement import Reference, check_refinement
from ircheck.oracles.compare import difference
from ircheck.oracles.divergence import PATIENCE, runaway_steps
from ircheck.oracles.fuel_trace import check_trace
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.invariants import ill_formed, round_trip_difference, type_change, unreached_changes
from ircheck.oracles.rebuild import rebuild_difference
from ircheck.oracles.verdict import Disagree, Inconclusive, Verdict
from ircheck.passes import PASSES, Pass
from ircheck.passes.partial_eval import Trace, partial_evaluate
from ircheck.targets import TARGETS
from ircheck.targets.interface import Executable
from ircheck.text import to_text


@dataclass(frozen=True, slots=True, eq=False)
class Trail:
    """What a route's passes made: the stages on our IR, and then the part in another format, if any."""

    route: Route
    stages: list[Stage]
    excursion: Excursion | None

    @property
    def applied(self) -> list[tuple[Pass, Module]]:
        """Each pass that changed the program, with the last of our modules before it."""
        ours = [(b.made_by, a.module) for a, b in itertools.pairwise(self.stages) if b.made_by]
        theirs = self.excursion.applied if self.excursion else ()
        return ours + [(each, self.stages[-1].module) for each in theirs]

    def last_change(self) -> tuple[str, str]:
        """The program before and after the last pass that changed it, in that pass's syntax."""
        if (abroad := self.excursion) and abroad.applied:
            return abroad.format.change(abroad.previous, abroad.ir)
        before, after = (to_text(each.module, inline_constants=True) for each in self.stages[-2:])
        return before, after

    def result(self) -> Module:
        """Raises Failed or Unsupported."""
        return self.excursion.imported() if self.excursion else self.stages[-1].module


class Walk(Steps):
    """Examines one program. Each phase raises Failed."""

    def __init__(self, catalog: Catalog, limits: Limits, watch: Callable[[Suspect, int], None]) -> None:
        super().__init__(catalog, limits, watch)
        self.trails: list[Trail] = []
        self._compiled: list[tuple[Route, Stage, Executable]] = []

    def follow(self, source: Stage, routes: Sequence[Route]) -> None:
        self.transform(source, routes)
        self.compare_passes()
        self.compile()
        self.compare_targets()

    def transform(self, source: Stage, routes: Sequence[Route]) -> None:
        if any(route.validate for route in routes):
            self._add_inputs(source)
        if any(route.side_checks for route in routes):
            self.tally.mark("programs", "side_checked")
            self._side_checks(source)
        for route in routes:
            with self.unless_declined():
                self.trails.append(self.carry(source, route))

    def carry(self, source: Stage, whole: Route) -> Trail:
        """Applies a route's passes, and checks that each result is well formed. Raises Unsupported too."""
        route, rest, format_ = split_route(whole, self.catalog)
        stages = [source]
        for name in route.passes:
            if stage := self._apply(self.catalog.find_pass(name), stages[-1]):
                stages.append(stage)
                if route.side_checks:
                    self._side_checks(stage)
        return Trail(route, stages, Excursion(self, format_, stages[-1], rest) if format_ else None)

    def compare_passes(self) -> None:
        for trail in self.trails:
            route = trail.route
            if route.passes or not (route.targets or trail.excursion):
                self._refinement(trail.stages, Route(route.passes))
            for before, after in itertools.pairwise(trail.stages if route.validate else ()):
                self._validate(before, after)

    def compile(self) -> None:
        for trail in self.trails:
            route, stage = trail.route, trail.stages[-1]
            for name in route.targets:
                target = self.catalog.find_target(name)
                suspect = Suspect(name, Route(targets=(name,)), stage.module, stage.inputs)
                with self.unless_declined(), self.step(f"compile for {name}", suspect):
                    compiled = target.compile(stage.module) if name in TARGETS else None
                    executable = compiled or compile_copy(target, stage.module)
                    self._compiled.append(
                        (
                            Route(route.passes, (name,), strict=route.strict, argues=route.argues),
                            stage,
                            executable,
                        )
                    )

    def compare_targets(self) -> None:
        for route, stage, executable in self._compiled:
            [name] = route.targets
            suspect = Suspect(name, replace(route, passes=()), stage.module, stage.inputs)
            with self.unless_declined():
                self.count(route, self.run_target(self.catalog.find_target(name), executable, stage, suspect))
        for trail in self.trails:
            if trail.excursion:
                trail.excursion.compare()

    def _apply(self, pass_: Pass, before: Stage) -> Stage | None:
        """None if the pass changed nothing."""
        name, module = pass_.name, before.module
        suspect = Suspect(name, Route((name,)), module, before.inputs)
        self.tally.mark("pass_runs", name)
        with self.step("partial evaluation" if name == "pe" else "other passes", suspect):
            after = self._transform(pass_, suspect)
            inputs = tuple([mapped_args(pass_, module, args) for args in before.inputs])
        if after is module and not pass_.map_args:
            return None
        with self.step("well-formedness", suspect):
            message = ill_formed(after) or (_misfit(after, inputs) if pass_.map_args else None)
            if message := message or (None if pass_.map_args else type_change(module, after)):
                raise Failed(Failure(suspect, "ill-formed", message, after=after))
            if after is module and inputs and not difference(before.inputs, inputs):
                return None
            self.changed_by(pass_, lambda: after is module or really_rewrote(module, after))
            if name in self.aimed_at and name not in PASSES:
                self.doubt_unreached(unreached_changes(module, after))
        return Stage(after, inputs, pass_)

    def _transform(self, pass_: Pass, suspect: Suspect) -> Module:
        module = suspect.module
        if pass_.name != "pe":
            return pass_(module) if pass_.name in PASSES else apply_to_copy(pass_, module, self.calling_pass)
        trace = Trace()
        after = partial_evaluate(module, trace)
        if trace.out_of_budget:
            self.tally.mark("programs", "pe_out_of_budget")
        if message := check_trace(trace):
            raise Failed(Failure(suspect, "fuel", message))
        return after

    def _add_inputs(self, source: Stage) -> None:
        extra = Stage(source.module, more_inputs(self, source))
        self.tally.add("programs", "solver_inputs", len(extra.inputs))
        source.runs = [each.run for stage in (source, extra) for each in self.references(stage)]
        source.inputs += extra.inputs

    def _validate(self, before: Stage, after: Stage) -> None:
        pass_ = after.made_by
        assert pass_
        found = prove(self, before, after.module, [(pass_, before.module)], Route((pass_.name,)))
        if (args := found.args) is None:
            return self.tally.add("verdicts", found.verdict)
        mapped = mapped_args(pass_, before.module, args)
        before, after = Stage(before.module, (args,)), Stage(after.module, (mapped,), pass_)
        # It counts only if it shows within this run's own budget, since the finding has to replay.
        verdicts = self._compare(before, after)
        self.tally.add("verdicts", found.verdict if isinstance(verdicts[0], Disagree) else "unknown")
        return self._blame_pass(before, after, verdicts)

    def _side_checks(self, stage: Stage) -> None:
        for name, oracle in (("printer", round_trip_difference), ("builder", rebuild_difference)):
            suspect = Suspect(name, Route(side_checks=True), stage.module, stage.inputs)
            with self.step("side checks", suspect):
                if message := oracle(stage.module):
                    raise Failed(Failure(suspect, "wrong-result", message))

    def _refinement(self, stages: list[Stage], route: Route) -> None:
        """Compares the two ends; the stages between are run only to find whom to blame."""
        first, last = stages[0], stages[-1]
        # Error intervals and assumptions are about one pass's own input.
        exact = not any(x.made_by and (x.made_by.reorders_floats or assumed(x.made_by)) for x in stages)
        verdicts = self._compare(first, last) if exact or len(stages) == 2 else []
        if not verdicts or any(isinstance(each, Disagree) for each in verdicts):
            for before, after in itertools.pairwise(stages):
                step = self._compare(before, after) if len(stages) > 2 else verdicts
                self._blame_pass(before, after, step)
                # An input is conclusive only if every step says so.
                pairs = zip(verdicts or step, step, strict=True)
                verdicts = [old if isinstance(old, Inconclusive) else new for old, new in pairs]
        self.count(route, verdicts)

    def _compare(self, before: Stage, after: Stage) -> list[Verdict]:
        pairs = zip(self.references(before), self._results(before, after), strict=True)
        with self.interpreting("compare", after, PATIENCE):
            return [self._refines(source, result, after.made_by) for source, result in pairs]

    def _results(self, before: Stage, after: Stage) -> list[Reference]:
        """Under a large budget, a run that far outlasts its source is left to the oracle's native code."""
        if after.runs is not None or not after.inputs:
            return self.references(after)
        allowed = min(self.budget.steps, max(runaway_steps(x.run) for x in self.references(before)))
        brief = replace(self.budget, steps=allowed)
        with self.interpreting("interpret", after):
            runs = [interpret(after.module, args, brief) for args in after.inputs]
        if brief == self.budget or not any(isinstance(run.outcome, Exhausted) for run in runs):
            after.runs = runs
        return self.references(replace(after, runs=runs))

    def _refines(self, source: Reference, result: Reference, pass_: Pass | None) -> Verdict:
        verdict: Verdict = Inconclusive("the result takes longer than the timeout to interpret")
        with _at_most(self.seconds_for_a_run):
            verdict = check_refinement(source, result, bool(pass_ and pass_.reorders_floats))
        if isinstance(verdict, Disagree) and pass_ and (hazards := assumed(pass_)):
            for hazard in sorted(hazards & hazards_met(source.module, source.args, self.budget)):
                return Inconclusive(f"{pass_.name} assumes that there is no {hazard}")
        return verdict

    def _blame_pass(self, before: Stage, after: Stage, verdicts: list[Verdict]) -> None:
        assert after.made_by
        name = after.made_by.name
        for reference, verdict in zip(self.references(before), verdicts, strict=True):
            if isinstance(verdict, Disagree):
                suspect = Suspect(name, Route((name,)), before.module, (reference.args,))
                answers = {"interp": answer_of(reference.run), f"after {name}": answer_of(verdict.actual)}
                raise Failed(Failure(suspect, "wrong-result", verdict.message, "", answers, after.module))


def _misfit(module: Module, inputs: Inputs) -> str | None:
    try:
        for args in inputs:
            require_fit(args, module.main.type.params, module, "@main")
    except InputError as error:
        return f"map_args gave arguments that do not fit: {error}"
    return None


class _Impatient(BaseException):
    pass


@contextmanager
def _at_most(cpu_seconds: float) -> Iterator[None]:
    """Leaves the block early. Our interpreter's patience with a result must not stall a campaign."""

    def leave(*_: object) -> None:
        raise _Impatient

    signal.signal(signal.SIGVTALRM, leave)
    with suppress(_Impatient):
        signal.setitimer(signal.ITIMER_VIRTUAL, min(cpu_seconds, 1e8))
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
