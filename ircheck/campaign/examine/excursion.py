"""The part of a route that runs in another format: the export, its compiler's passes, and its builds."""

import functools
import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ircheck.campaign.examine.apart import agrees_apart
from ircheck.campaign.examine.baseline import REFERENCE, compare_builds
from ircheck.campaign.examine.failure import Failure, Suspect
from ircheck.campaign.examine.routes import Given, Route
from ircheck.campaign.examine.solver import prove
from ircheck.campaign.examine.steps import Failed, Stage, Steps, leaving_undefined
from ircheck.choices import SeededChoices
from ircheck.generators import generate_inputs
from ircheck.generators.gentle_inputs import gentle_inputs
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Returned, Run, Trapped
from ircheck.ir.values import Value
from ircheck.ops.hazards import ARITHMETIC
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.regrouping import regrouping_may_explain
from ircheck.oracles.verdict import Agree, Inconclusive, Verdict
from ircheck.targets.interface import Executable, Target, Unsupported
from ircheck.targets.kit import Backend, Fault, Format, FormatPass
from ircheck.targets.kit.importing.types import without_sizes
from ircheck.targets.kit.interfaces import in_turn

_MEMORY_ALLOWANCE = 4 << 30
_TRIED_INPUTS = 3


class _NotBuilt(Unsupported):
    pass


class Excursion:
    """Exports a stage and applies the route's passes, which raises Failed or Unsupported.

    The last pass that changed the program is the suspect; `narrowed` later clears the needless ones.
    """

    def __init__(self, steps: Steps, format_: Format[Any], stage: Stage, route: Route) -> None:
        self.format = format_
        self.applied: list[FormatPass] = []
        # By target, what a build of many programs at once made of this one.
        self.shared: dict[str, Executable] = {}
        self._steps = steps
        steps.extra_seconds = format_.extra_seconds
        self._stage = stage
        self._route = route
        self._targets = route.targets or (format_.default_target,)
        # What the last pass that may reorder floats made.
        self._regrouped: Any = None
        with _contained():
            exporter = self._suspect(f"{format_.name}-export", (), self._targets[:1])
            with self._unless_invalid(), self._step(f"export to {format_.name}", exporter):
                self._start = self._first()
                self.ir = self.previous = self._start if route.flawed else format_.checked(self._start)
            steps.tally.mark("programs", "exported")
            for name in route.passes:
                with self._unless_invalid():
                    self._rewrite(name)

    def _first(self) -> Any:
        if (written := self._route.written) is None:
            return self.format.export_spelled(self._stage.module, self._route.spelling)
        return written.ir if isinstance(written, Given) else self.format.read(written)

    def imported(self) -> Module:
        """What the passes made, on our IR. Raises Failed or Unsupported."""
        if not self.applied:
            return self._stage.module
        with (
            _contained(),
            self._step(f"import from {self.format.name}", self._last_suspect(self._targets[0])),
        ):
            return self.format.import_(self._meant[1], self._like)

    def meant(self) -> Module:
        """What the result has to mean: the source, unless a pass is there to change that."""
        if (before := self._meant[0]) is self._start:
            return self._stage.module
        return self.format.import_(before, self._like)

    @property
    def _like(self) -> Module:
        """A pass that changes the meaning may change the sizes of the result too."""
        module = self._stage.module
        if self._meant[0] is self._start:
            return module
        return Module({"main": replace(module.main, result_type=without_sizes(module.main.result_type))})

    @functools.cached_property
    def _meant(self) -> tuple[Any, Any]:
        purposes = [each.purpose for each in reversed(self.applied) if each.purpose]
        with self._step(f"passes of {self.format.name}", self._last_suspect(self._targets[0])):
            return in_turn(purposes, self._start, self.ir)

    @property
    def precision(self) -> str | None:
        """The float dtype that the passes may have put in place of the program's own."""
        return next((each.precision for each in self.applied if each.precision), None)

    def compare(self) -> None:
        with _contained():
            for name in self._targets:
                with self._steps.unless_declined():
                    self._compare_on(name)
        if self._steps.skipped and not self._route.opaque:
            self._compare_without_excuses()

    def _compare_without_excuses(self) -> None:
        """What a build or a later pass leaves undefined does not excuse the user's own pass."""
        names = self._names
        while names and names[-1] in self.format.passes:
            names = names[:-1]
        if names and (names, self._targets) != (self._names, (self.format.default_target,)):
            route = replace(self._route, passes=names, targets=(), validate=False, argues=False)
            with suppress(Unsupported):
                Excursion(self._steps.uncounted(), self.format, self._stage, route).compare()

    def _compare_on(self, name: str) -> None:
        """Whoever named only passes takes any target that can run their result."""
        fallback = "" if self._route.targets else self.format.fallback_target
        if self._route.opaque:
            # There is nothing to compare a build with but another.
            if self.applied or (self._route.targets and name != self.format.fallback_target):
                self._build_and_run(fallback or name)
            return
        try:
            with self._unless_wrong_already(name):
                self._share_or_build(name)
        except _NotBuilt as declined:
            if not fallback or not self.applied:
                raise
            self._steps.tally.mark(
                "judged_by", f"{fallback} ran the result, since {name} declines {declined}"
            )
            with self._unless_wrong_already(fallback):
                self._build_and_run(fallback)

    def backends(self) -> list[Backend]:
        return [x for x in map(self._steps.catalog.find_target, self._targets) if isinstance(x, Backend)]

    def defined_inputs(self, backend: Backend) -> list[tuple[Value, ...]]:
        """Those that it will be run on."""
        excused, steps = self._excused(backend), self._steps
        return [
            each.args
            for each in steps.references(self._stage)
            if isinstance(each.run.outcome, Returned)
            and not excused & hazards_met(each.module, each.args, steps.budget)
        ]

    @contextmanager
    def building(self, name: str) -> Iterator[None]:
        with _contained(), self._step(f"compile for {name}", self._last_suspect(name)):
            yield

    def _excused(self, backend: Backend) -> frozenset[str]:
        return backend.undefined.union(self._route.avoided, *[each.assumes for each in self.applied])

    def _share_or_build(self, name: str) -> None:
        """A finding has to show on its program alone."""
        if name not in self.shared:
            return self._build_and_run(name)
        try:
            return self._build_and_run(name, self.shared[name])
        except Failed:
            self._build_and_run(name)
        raise Unsupported(f"{name} fails on it only when it is built together with other programs")

    @contextmanager
    def _unless_wrong_already(self, target: str) -> Iterator[None]:
        """Whoever named only passes did not ask about what the compiler gets wrong without them."""
        try:
            yield
        except Failed as failed:
            if self._route.targets:
                raise
            try:
                plain = Excursion(self._steps, self.format, self._stage, replace(self._route, passes=()))
                plain._build_and_run(target)
            except Failed:
                raise Unsupported(f"--target {target} fails on it with no pass") from None
            raise failed

    @contextmanager
    def _unless_invalid(self) -> Iterator[None]:
        try:
            yield
        except Failed:
            if self.format.may_refuse_traps and self._only_traps():
                raise Unsupported(f"a program that only traps may be invalid in {self.format.name}") from None
            raise

    def _only_traps(self) -> bool:
        """A scout has no inputs, and the reducer drops those of a pass that fails without them."""
        stage = self._stage
        if not stage.inputs:
            stage = Stage(stage.module, tuple(generate_inputs(SeededChoices(0), stage.module, _TRIED_INPUTS)))
        return all(isinstance(each.run.outcome, Trapped) for each in self._steps.references(stage))

    def _rewrite(self, name: str) -> None:
        pass_, before = self._steps.catalog.find_pass(name), self.ir
        assert isinstance(pass_, FormatPass)
        self._steps.tally.mark("pass_runs", name)
        with self._step(f"passes of {self.format.name}", self._suspect(name, (*self._names, name), ())):
            if self._route.switched_off:
                pass_ = self.format.without(pass_, self._route.switched_off)
            with self._steps.calling_pass():
                after = pass_.rewrite(before)
            if self.format.same(before, after):
                return
            self.ir = self.format.checked(after)
            if not self.format.defers_passes or self.format.rewrote(before, after):
                self._steps.changed_by(pass_, lambda: self.format.rewrote(before, after))
            if self._route.written and name not in self.format.passes:
                self._steps.doubt_unreached(self.format.unreached_changes(before, after, self._stage.module))
        self.applied.append(pass_)
        self.previous = before
        self._regrouped = after if pass_.reorders_floats else self._regrouped

    def _built(
        self, ir: Any, name: str, suspect: Suspect, shared: Executable | None = None
    ) -> tuple[Backend, Executable]:
        backend = self._steps.catalog.find_target(name)
        assert isinstance(backend, Backend)
        try:
            with self._step(f"compile for {name}", suspect):
                if self._route.switched_off:
                    backend = self.format.without(backend, self._route.switched_off)
                if name not in self.format.backends:
                    ir = self.format.with_main(ir, self._stage.module)
                built = shared or backend.build(ir, self._stage.module)
        except Unsupported as declined:
            raise _NotBuilt(str(declined)) from None
        except Failed as failed:
            # The module is well formed, so the compiler's own passes only led its build to fail.
            # An import is no build: it finds what is ill formed already.
            kinds = ("crash",) if name == self.format.default_target else ("crash", "ill-formed")
            if failed.failure.kind in kinds and set(self._names).issubset(self.format.passes):
                raise Failed(replace(failed.failure, suspect=replace(suspect, name=name))) from None
            raise

        def executable(*args: Any) -> Run:
            with self._explained():
                return built(*args)

        return backend, executable

    def _build_and_run(self, name: str, shared: Executable | None = None) -> None:
        steps, suspect, route = self._steps, self._last_suspect(name), Route(self._route.passes, (name,))
        if self._route.opaque or self.precision:
            return steps.count(route, self._beside_baseline(name, suspect))
        backend, executable = self._built(self._meant[1], name, suspect, shared)
        target, meant = leaving_undefined(backend, self._excused(backend)), self.meant()
        stage = self._stage if meant is self._stage.module else Stage(meant, self._stage.inputs)
        verdicts = self._run(target, executable, stage, suspect)
        for args in gentle_inputs(stage.inputs) if steps.seeks_inputs else ():
            if any(isinstance(each, Agree) for each in verdicts):
                break
            found = self._run(target, executable, Stage(meant, (args,)), suspect)
            verdicts += [each for each in found if isinstance(each, Agree)]
        if self.format.forks_safely and not backend.contained and name in self.format.backends:
            self._try_hazards(target, executable, stage, suspect, verdicts)
        if name == self.format.default_target and stage is self._stage:
            self._hold_to_arithmetic(target, executable, suspect, verdicts)
        steps.count(route, verdicts)
        if self._route.validate and self.applied and stage is self._stage:
            self._validate(target, executable, suspect)
        return None

    def _hold_to_arithmetic(
        self, target: Target, executable: Executable, suspect: Suspect, verdicts: list[Verdict]
    ) -> None:
        """A NaN or an overflow does not excuse the user's pass where the program was right without it."""
        stock = self._names
        while stock and stock[-1] not in self.format.passes:
            stock = stock[:-1]
        assumed = [each.assumes for each in self.applied[len(stock) :]]
        held = (target.undefined & ARITHMETIC).difference(self._route.avoided, *assumed)
        if not held or not assumed:
            return
        target = leaving_undefined(target, target.undefined - held)
        for at, args in enumerate(self._stage.inputs[: len(verdicts)]):
            alone = Stage(self._stage.module, (args,))
            try:
                if isinstance(verdicts[at], Inconclusive):
                    [verdicts[at]] = self._run(target, executable, alone, suspect)
            except Failed:
                if self._agrees_after(stock, target, alone):
                    raise

    def _agrees_after(self, passes: tuple[str, ...], target: Target, stage: Stage) -> bool:
        with suppress(Failed, Unsupported):
            plain = Excursion(
                self._steps.uncounted(), self.format, stage, replace(self._route, passes=passes)
            )
            suspect = plain._last_suspect(target.name)
            executable = plain._built(plain.ir, target.name, suspect)[1]
            return all(isinstance(each, Agree) for each in plain._run(target, executable, stage, suspect))
        return False

    def _try_hazards(
        self, target: Target, executable: Executable, stage: Stage, suspect: Suspect, verdicts: list[Verdict]
    ) -> None:
        """As a last resort a hazard only excuses a mismatch, as it does for a contained target."""
        steps = self._steps
        if len(verdicts) != len(stage.inputs) or any(isinstance(each, Agree) for each in verdicts):
            return
        for at, each in enumerate(steps.references(stage)):
            with steps.step("run targets and compare", suspect):
                if isinstance(each.run.outcome, Returned) and agrees_apart(each, target, executable):
                    verdicts[at] = Agree(each.run)
                    steps.tally.mark("programs", "agreed_despite_hazard")
                    return

    def _run(self, target: Target, executable: Executable, stage: Stage, suspect: Suspect) -> list[Verdict]:
        # What the export has changed is no pass's doing, and says nothing of a file that the user wrote.
        ours = not self._route.written and (self.applied or self._route.argues)
        try:
            return self._steps.run_target(
                target, executable, stage, suspect, self.format.unsaid if ours else frozenset()
            )
        except Failed as failed:
            if self._is_regrouping(failed.failure, stage.module, target, executable):
                return [Inconclusive("a pass regrouped floats, and rounding then explains the difference")]
            # It fails again from the source, not from what a pass is meant to make of that.
            blamed = replace(failed.failure.suspect, module=self._stage.module)
            raise Failed(replace(failed.failure, suspect=blamed)) from None

    def _beside_baseline(self, name: str, suspect: Suspect) -> list[Verdict]:
        """Holds the result to a build of the source, where our interpreter cannot give the answer."""
        steps, opaque, (before, after) = self._steps, self._route.opaque, self._meant
        # The same build on both sides clears the compiler, if it is the passes that are in question.
        base = (
            name
            if not opaque or (self.applied and name in self.format.backends)
            else self.format.fallback_target
        )
        plain = self._suspect(base, (), (base,))
        try:
            backend, baseline = self._built(before, base, plain)
        except Failed as failed:
            if self._route.targets:
                raise
            raise Unsupported(f"--target {base} fails on it with no pass: {failed.failure.symptom}") from None
        executable = self._built(after, name, suspect)[1]
        how = f"to {self.precision}'s accuracy" if self.precision else "not with the interpreter"
        steps.tally.mark("judged_by", f"it was compared with {base} on the unchanged module, {how}")

        blamed = replace(plain, name=REFERENCE if opaque else base)
        excused = None if opaque else backend
        return compare_builds(
            steps, self._stage, (baseline, blamed), (executable, suspect), self.precision, excused
        )

    def _is_regrouping(
        self, failure: Failure, source: Module, target: Target, executable: Executable
    ) -> bool:
        """Whether the target agrees with the regrouped program, and that with the source."""
        if self._regrouped is None or failure.kind != "wrong-result":
            return False
        steps, args = self._steps, failure.suspect.inputs[-1]
        with suppress(Unsupported, Fault, Failed):
            after = self.format.import_(self._regrouped, source)
            steps.run_target(target, executable, Stage(after, (args,)), failure.suspect)
            return regrouping_may_explain(source, after, args, steps.budget)
        return False

    def _validate(self, target: Target, executable: Executable, suspect: Suspect) -> None:
        """z3 knows nothing of what the target leaves undefined, so a counterexample is one more input."""
        steps, module = self._steps, self._stage.module
        try:
            applied = [(each, module) for each in self.applied]
            found = prove(steps, self._stage, self.imported(), applied, suspect.route)
        except Unsupported:
            return steps.tally.add("verdicts", "unknown")
        steps.tally.add("verdicts", found.verdict)
        if found.args is not None:
            steps.run_target(target, executable, Stage(module, (found.args,)), suspect)
            steps.tally.add_tables({"verdicts": {found.verdict: -1, "unknown": 1}})
        return None

    @property
    def _names(self) -> tuple[str, ...]:
        return tuple([each.name for each in self.applied])

    def _last_suspect(self, target: str) -> Suspect:
        return self._suspect((target, *self._names)[-1], self._names, (target,))

    def _suspect(self, name: str, passes: tuple[str, ...], targets: tuple[str, ...]) -> Suspect:
        route = replace(self._route, passes=passes, targets=targets, validate=False, repeat=1)
        return Suspect(name, route, self._stage.module, self._stage.inputs)

    @contextmanager
    def _step(self, activity: str, suspect: Suspect) -> Iterator[None]:
        with self._steps.step(activity, suspect), self._explained():
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise self.format.explain(error) from None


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
def _contained() -> Iterator[None]:
    """Memory is capped only for a while, since our own LLVM engine maps far more than it uses."""
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    caps = [mapped + _MEMORY_ALLOWANCE, *([] if soft == resource.RLIM_INFINITY else [soft])]
    resource.setrlimit(resource.RLIMIT_AS, (min(caps), hard))
    try:
        with muted():
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))
