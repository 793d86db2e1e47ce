"""Takes one program along its routes, and blames the first step that goes wrong."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.failure import Failure, Inputs, Suspect, answer_of
from ircheck.campaign.foreign import NotAModule, apply_foreign, compile_foreign, private_copy
from ircheck.campaign.outside import Excursion, split_route
from ircheck.campaign.routes import Route
from ircheck.campaign.steps import Failed, Stage, Steps
from ircheck.campaign.validation import WORTH_IN_CALLS, more_inputs, validate
from ircheck.ir.equality import structurally_equal
from ircheck.ir.errors import InputError
from ircheck.ir.fit import as_value, require_fit
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget
from ircheck.oracles.agreement import PATIENCE, check_refinement
from ircheck.oracles.compare import difference
from ircheck.oracles.fuel_trace import check_trace
from ircheck.oracles.invariants import ill_formed, round_trip_difference, type_change
from ircheck.oracles.rebuild import rebuild_difference
from ircheck.oracles.verdict import Disagree, Inconclusive, Verdict
from ircheck.passes import PASSES, Pass
from ircheck.passes.partial_eval import Trace, partial_evaluate
from ircheck.targets import TARGETS
from ircheck.targets.interface import Executable


class Examiner(Steps):
    """Examines one program."""

    def __init__(self, catalog: Catalog, budget: Budget, watch: Callable[[Suspect, int], None]) -> None:
        super().__init__(catalog, budget, watch)
        self.last_stages: dict[tuple[str, ...], Stage] = {}
        self._taken: list[tuple[Route, list[Stage]]] = []
        self._compiled: list[tuple[Route, Stage, Executable]] = []
        self._excursions: list[Excursion] = []

    def follow(self, source: Stage, routes: Sequence[Route]) -> None:
        """Raises Failed, as does each of the phases."""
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
                self._transform_along(source, route)

    def _transform_along(self, source: Stage, whole: Route) -> None:
        route, rest, compiler = split_route(whole, self.catalog)
        stages = [source]
        for name in route.passes:
            if stage := self._apply(self.catalog.find_pass(name), stages[-1]):
                stages.append(stage)
                if route.side_checks:
                    self._side_checks(stage)
        self.last_stages[route.passes] = stages[-1]
        if route.passes or not compiler:
            self._taken.append((route, stages))
        if compiler:
            self._excursions.append(Excursion(self, compiler, stages[-1], rest))

    def compare_passes(self) -> None:
        for route, stages in self._taken:
            if route.passes or not route.targets:
                self._refinement(stages, Route(route.passes))
            for before, after in itertools.pairwise(stages if route.validate else ()):
                self._validate(before, after)

    def compile(self) -> None:
        for route, (*_, stage) in self._taken:
            for name in route.targets:
                target = self.catalog.find_target(name)
                suspect = Suspect(name, Route(targets=(name,)), stage.module, stage.inputs)
                with self.unless_declined(), self.step(f"compile for {name}", suspect):
                    ours = name in TARGETS
                    compiled = target.compile(stage.module) if ours else compile_foreign(target, stage.module)
                    self._compiled.append(
                        (Route(route.passes, (name,), strict=route.strict), stage, compiled)
                    )

    def compare_targets(self) -> None:
        for route, stage, executable in self._compiled:
            [name] = route.targets
            suspect = Suspect(name, replace(route, passes=()), stage.module, stage.inputs)
            with self.unless_declined():
                self.count(route, self.run_target(self.catalog.find_target(name), executable, stage, suspect))
        for excursion in self._excursions:
            with self.unless_declined():
                excursion.take()

    def _apply(self, pass_: Pass, before: Stage) -> Stage | None:
        """None if the pass changed nothing."""
        name, module = pass_.name, before.module
        suspect = Suspect(name, Route((name,)), module, before.inputs)
        self.tally.mark("pass_runs", name)
        with self.step("partial evaluation" if name == "pe" else "other passes", suspect):
            after = self._transform(pass_, suspect)
            inputs = before.inputs
            if pass_.map_args:
                given = inputs if name in PASSES else private_copy(inputs)
                inputs = tuple(tuple(map(as_value, pass_.map_args(module, args))) for args in given)
        if after is module and not pass_.map_args:
            return None
        with self.step("well-formedness", suspect):
            message = ill_formed(after) or (_misfit(after, inputs) if pass_.map_args else None)
            if message := message or (None if pass_.map_args else type_change(module, after)):
                raise Failed(Failure(suspect, "ill-formed", message, after=after))
            if after is module and not difference(before.inputs, inputs):
                return None
        self.tally.mark("pass_changes", name)
        return Stage(after, inputs, pass_)

    def _transform(self, pass_: Pass, suspect: Suspect) -> Module:
        module = suspect.module
        if pass_.name == "pe":
            trace = Trace()
            after = partial_evaluate(module, trace)
            if trace.out_of_budget:
                self.tally.mark("programs", "pe_out_of_budget")
            if message := check_trace(trace):
                raise Failed(Failure(suspect, "fuel", message))
            return after
        if pass_.name in PASSES:
            return pass_(module)
        try:
            made = apply_foreign(pass_, module)
        except NotAModule as error:
            raise Failed(Failure(suspect, "ill-formed", str(error))) from None
        # Equality up to renaming would not notice a variable that is bound twice.
        return module if structurally_equal(module, made) and not ill_formed(made) else made

    def _add_inputs(self, source: Stage) -> None:
        suspect = Suspect("verifier", Route(validate=True), source.module, source.inputs)
        with self.step("z3", suspect, WORTH_IN_CALLS):
            extra = Stage(source.module, more_inputs(source.module, source.inputs))
        self.tally.add("programs", "solver_inputs", len(extra.inputs))
        source.runs = [each.run for stage in (source, extra) for each in self.references(stage)]
        source.inputs += extra.inputs

    def _validate(self, before: Stage, after: Stage) -> None:
        pass_ = after.made_by
        assert pass_
        suspect = Suspect("verifier", Route((pass_.name,), validate=True), before.module, before.inputs)
        with self.step("z3", suspect, WORTH_IN_CALLS):
            verdict, args = validate(pass_, before.module, after.module)
        if args is None:
            return self.tally.add("verdicts", verdict)
        mapped = tuple(map(as_value, pass_.map_args(before.module, args))) if pass_.map_args else args
        before, after = Stage(before.module, (args,)), Stage(after.module, (mapped,), pass_)
        # It counts only if it shows within this run's own budget, since the finding has to replay.
        verdicts = self._compare(before, after)
        self.tally.add("verdicts", verdict if isinstance(verdicts[0], Disagree) else "unknown")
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
        # Error intervals are those of one pass's own input.
        exact = not any(stage.made_by and stage.made_by.reorders_floats for stage in stages)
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
        pairs = zip(self.references(before), self.references(after), strict=True)
        reorders = bool(after.made_by and after.made_by.reorders_floats)
        with self.interpreting("compare", after, PATIENCE):
            return [check_refinement(source, result, reorders) for source, result in pairs]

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
