"""The part of a route that runs in someone else's compiler: export, its passes, its builds."""

import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.failure import Failure, Suspect
from ircheck.campaign.routes import Route
from ircheck.campaign.steps import Failed, Stage, Steps
from ircheck.campaign.validation import WORTH_IN_CALLS, validate
from ircheck.ir.runs import Run
from ircheck.oracles.regrouping import regrouping_may_explain
from ircheck.oracles.verdict import Inconclusive
from ircheck.passes import Pass
from ircheck.targets.interface import Executable, Target, Unsupported
from ircheck.targets.kit.interfaces import Backend, Fault, Format, FormatPass

_MEMORY_ALLOWANCE = 4 << 30


def split_route(route: Route, catalog: Catalog) -> tuple[Route, Route, Format[Any] | None]:
    """Our part of a route, and the end of it that stays inside one outside compiler."""
    ends: list[object] = [
        *map(catalog.find_pass, route.passes[-1:]),
        *map(catalog.find_target, route.targets),
    ]
    if not ends or not isinstance(last := ends[-1], FormatPass | Backend):
        return route, Route(), None
    cut = len(route.passes)
    while cut and getattr(catalog.find_pass(route.passes[cut - 1]), "format", None) is last.format:
        cut -= 1
    ours = replace(route, passes=route.passes[:cut], targets=())
    return ours, replace(route, passes=route.passes[cut:], side_checks=False), last.format


class Excursion:
    """The last pass that changed the program is the suspect; `narrowed` later clears the needless ones."""

    def __init__(self, steps: Steps, compiler: Format[Any], stage: Stage, route: Route) -> None:
        self._steps = steps
        self._compiler = compiler
        self._stage = stage
        self._route = route
        self._applied: tuple[str, ...] = ()
        # What the last pass that may reorder floats made.
        self._regrouped: Any = None

    def take(self) -> None:
        """Raises Failed or Unsupported."""
        compiler, targets = self._compiler, self._route.targets or (self._compiler.default_target,)
        exporter = self._suspect(f"{compiler.name}-export", (), targets[:1])
        with _capped_memory(), muted():
            with self._step(f"export to {compiler.name}", exporter):
                written = self._route.written
                ir = start = self._checked(
                    compiler.read(written) if written else compiler.export(self._stage.module)
                )
            self._steps.tally.mark("programs", "exported")
            for name in self._route.passes:
                ir = self._rewrite(name, ir)
            for name in targets:
                with self._steps.unless_declined(), self._unless_wrong_already(name, start):
                    self._build_and_run(name, ir)

    @contextmanager
    def _unless_wrong_already(self, target: str, start: Any) -> Iterator[None]:
        """Whoever named only passes did not ask about what the compiler gets wrong without them."""
        try:
            yield
        except Failed as failed:
            if self._route.targets:
                raise
            plain = Excursion(self._steps, self._compiler, self._stage, replace(self._route, passes=()))
            try:
                plain._build_and_run(target, start)
            except Failed:
                raise Unsupported(f"--target {target} fails on it with no pass") from None
            raise failed

    def _rewrite(self, name: str, ir: Any) -> Any:
        pass_ = self._steps.catalog.find_pass(name)
        assert isinstance(pass_, FormatPass)
        self._steps.tally.mark("pass_runs", name)
        with self._step(f"passes of {self._compiler.name}", self._suspect(name, (*self._applied, name), ())):
            after = pass_.rewrite(ir)
            if self._compiler.same(ir, after):
                return ir
            self._checked(after)
        self._steps.tally.mark("pass_changes", name)
        self._applied += (name,)
        self._regrouped = after if pass_.reorders_floats else self._regrouped
        return after

    def _build_and_run(self, name: str, ir: Any) -> None:
        steps, stage = self._steps, self._stage
        suspect = self._suspect(self._applied[-1] if self._applied else name, self._applied, (name,))
        try:
            with self._step(f"compile for {name}", suspect):
                built = cast(Backend, steps.catalog.find_target(name)).build(ir, stage.module)
        except Failed as failed:
            # The module is well formed, so the compiler's own passes only led its build to the crash.
            if failed.failure.kind == "crash" and set(self._applied).issubset(self._compiler.passes):
                raise Failed(replace(failed.failure, suspect=replace(suspect, name=name))) from None
            raise

        def executable(*args: Any) -> Run:
            with self._explained():
                return built(*args)

        target = steps.catalog.find_target(name)
        assumed = [steps.catalog.find_pass(each).assumes for each in self._applied]
        target = replace(target, undefined=target.undefined.union(self._route.avoided, *assumed))
        try:
            verdicts = steps.run_target(target, executable, stage, suspect)
        except Failed as failed:
            if not self._is_regrouping(failed.failure, target, executable):
                raise
            verdicts = [Inconclusive("a pass regrouped floats, and rounding then explains the difference")]
        steps.count(Route(self._route.passes, (name,)), verdicts)
        if self._route.validate and self._applied:
            self._validate(name, ir, executable, suspect)

    def _is_regrouping(self, failure: Failure, target: Target, executable: Executable) -> bool:
        """Whether the target agrees with the regrouped program, and that with the source."""
        if self._regrouped is None or failure.kind != "wrong-result":
            return False
        steps, args = self._steps, failure.suspect.inputs[-1]
        with suppress(Unsupported, Fault, Failed):
            after = self._compiler.import_(self._regrouped)
            steps.run_target(target, executable, Stage(after, (args,)), failure.suspect)
            return regrouping_may_explain(self._stage.module, after, args, steps.budget)
        return False

    def _validate(self, target: str, ir: Any, executable: Executable, suspect: Suspect) -> None:
        """z3 knows nothing of what the target leaves undefined, so a counterexample is one more input."""
        steps, module = self._steps, self._stage.module
        reorders = any(steps.catalog.find_pass(name).reorders_floats for name in self._applied)
        verdict, args = "unknown", None
        verifier = replace(suspect, name="verifier", route=replace(suspect.route, validate=True))
        with suppress(Unsupported), self._step("z3", verifier, WORTH_IN_CALLS):
            after = self._compiler.import_(ir, module)
            verdict, args = validate(Pass(suspect.name, lambda _: after, "", reorders), module, after)
        steps.tally.add("verdicts", verdict)
        if args is not None:
            steps.run_target(steps.catalog.find_target(target), executable, Stage(module, (args,)), suspect)
            steps.tally.add_tables({"verdicts": {verdict: -1, "unknown": 1}})

    def _checked(self, ir: Any) -> Any:
        if fault := self._compiler.problem(ir):
            raise fault
        return ir

    def _suspect(self, name: str, passes: tuple[str, ...], targets: tuple[str, ...]) -> Suspect:
        route = Route(passes, targets, strict=self._route.strict, avoided=self._route.avoided)
        return Suspect(name, route, self._stage.module, self._stage.inputs)

    @contextmanager
    def _step(self, activity: str, suspect: Suspect, calls: int = 0) -> Iterator[None]:
        with self._steps.step(activity, suspect, calls), self._explained():
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise self._compiler.explain(error) from None


@contextmanager
def muted() -> Iterator[None]:
    """A compiler's native code warns on standard error about program after program."""
    saved = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@contextmanager
def _capped_memory() -> Iterator[None]:
    """Only for a while, since our own LLVM engine maps far more than it uses."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    caps = [mapped + _MEMORY_ALLOWANCE, *([] if soft == resource.RLIM_INFINITY else [soft])]
    resource.setrlimit(resource.RLIMIT_AS, (min(caps), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
