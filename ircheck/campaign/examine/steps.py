"""The steps of one program's walk: each is timed, counted, and has a suspect in case it goes wrong."""

import time
from collections.abc import Callable, Iterator, Sequence, Set
from contextlib import AbstractContextManager, chdir, contextmanager, nullcontext
from dataclasses import dataclass, replace

from ircheck.campaign.examine.failure import Failure, Inputs, Suspect, answer_of, crash
from ircheck.campaign.examine.limits import STEPS_PER_SECOND, Limits
from ircheck.campaign.examine.routes import Route
from ircheck.campaign.subjects.catalog import Catalog
from ircheck.campaign.subjects.commands import CannotRun
from ircheck.campaign.tally import Tally
from ircheck.interpreter import interpret
from ircheck.ir.nodes import Module
from ircheck.ir.runs import NO_HOOKS, Returned, Run, Trapped
from ircheck.ir.values import detached
from ircheck.ops.hazards import UNCHECKED_READ
from ircheck.oracles.agreement import Reference, check_target
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive, Verdict
from ircheck.oracles.work import estimated_work, seconds_for
from ircheck.passes import PASSES, Pass
from ircheck.targets.interface import Executable, Target, Unsupported, Untested
from ircheck.targets.kit.helper_time import helper_seconds

UNREACHED = "only functions that @main never calls were changed"


class Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.symptom)
        self.failure = failure


@dataclass(slots=True, eq=False)
class Stage:
    """A module on a route, with the pass that made it. It is interpreted only when its runs are needed."""

    module: Module
    inputs: Inputs
    made_by: Pass | None = None
    runs: Sequence[Run] | None = None


class Steps:
    """In case a step never returns, `watch` first hears who is at work, and its allowance of calls."""

    def __init__(self, catalog: Catalog, limits: Limits, watch: Callable[[Suspect, int], None]) -> None:
        self.catalog = catalog
        self.limits = limits
        self.budget = limits.budget
        self.watch = watch
        self.tally = Tally()
        self._work_in_calls = 0
        # What each step gets besides, once a slow compiler is at work.
        self.extra_seconds = 0.0
        # Which route agreed with the interpreter, on which input, and with what answer.
        self.agreed: list[tuple[Route, int, Run]] = []
        # The inputs on which some comparison was inconclusive, each with the first reason.
        self.skipped: dict[int, str] = {}
        # What a route that `argues` has noted.
        self.arguable: list[Failure] = []
        # Whether a compiler gets other inputs, if it can be judged on none of a program's own.
        self.seeks_inputs = False
        # The passes that are asked whether they did more than tidy, and those that did.
        self.aimed_at = set(catalog.chosen[0])
        self.rewriters: set[str] = set()
        # The functions that a user's pass changed, if it changed none that a run can show.
        self.unreached: Sequence[str] = ()
        # What each call of a user's pass runs inside.
        self.around_pass: Callable[[], AbstractContextManager[None]] = nullcontext

    def size_up(self, source: Stage) -> None:
        """Each step then has time for the program's arithmetic, so that size alone is never a hang."""
        work = sum(estimated_work(source.module, args) for args in source.inputs or [()])
        self._work_in_calls = int(seconds_for(work) * STEPS_PER_SECOND)

    @contextmanager
    def step(self, activity: str, suspect: Suspect, calls: int = 0) -> Iterator[None]:
        self.watch(suspect, calls + self._work_in_calls + int(self.extra_seconds * STEPS_PER_SECOND))
        start = time.thread_time() + helper_seconds()
        try:
            yield
        except (Failed, Unsupported, CannotRun):
            raise
        # `sys.exit` and `pytest.fail` raise no Exception.
        except BaseException as error:
            raise Failed(crash(suspect, error)) from None
        finally:
            self.tally.add("seconds", activity, time.thread_time() + helper_seconds() - start)

    @contextmanager
    def unless_declined(self) -> Iterator[None]:
        try:
            yield
        except Unsupported as declined:
            self.tally.mark("unsupported", str(declined))
            self.tally.mark("programs", "unsupported", "inconclusive")

    @property
    def seconds_for_a_run(self) -> float:
        return self.limits.seconds(self.budget.steps + self._work_in_calls)

    def changed_by(self, pass_: Pass, rewrote: Callable[[], bool]) -> None:
        self.tally.mark("pass_changes", pass_.name)
        if pass_.name in self.aimed_at and (pass_.tidies or pass_.name in PASSES or rewrote()):
            self.rewriters.add(pass_.name)
            self.tally.mark("pass_rewrites", pass_.name)

    @contextmanager
    def calling_pass(self) -> Iterator[None]:
        """It may move to a scratch folder, and our paths are relative."""
        with self.around_pass(), chdir("."):
            yield

    def doubt_unreached(self, functions: Sequence[str]) -> None:
        if functions:
            self.unreached = functions
            self.tally.add("inconclusive", UNREACHED)
            self.tally.mark("programs", "inconclusive")

    def uncounted(self) -> "Steps":
        """With the same allowances, for a second look that can only fail."""
        other = Steps(self.catalog, self.limits, self.watch)
        other._work_in_calls = self._work_in_calls
        return other

    def interpreting(self, activity: str, stage: Stage, budgets: int = 1) -> AbstractContextManager[None]:
        suspect = Suspect("interp", Route(), stage.module, stage.inputs)
        return self.step(activity, suspect, budgets * self.budget.steps * len(stage.inputs))

    def references(self, stage: Stage) -> list[Reference]:
        if stage.runs is None:
            with self.interpreting("interpret", stage):
                stage.runs = [interpret(stage.module, args, self.budget) for args in stage.inputs]
        pairs = zip(stage.inputs, stage.runs, strict=True)
        return [Reference(stage.module, args, self.budget, run) for args, run in pairs]

    def run_target(
        self,
        target: Target,
        executable: Executable,
        stage: Stage,
        blamed: Suspect,
        unsaid: Set[str] = frozenset(),
    ) -> list[Verdict]:
        """Compares it with the interpreter on each input. `blamed` gives the name and the route.

        Not even a strict route takes an input that meets one of the hazards `unsaid`.
        """
        references = self.references(stage)
        verdicts = []
        for count, reference in enumerate(references, 1):
            # The earlier runs may have left something behind.
            suspect = Suspect(blamed.name, blamed.route, stage.module, stage.inputs[:count])
            verdicts.append(self._run_once(target, executable, reference, suspect))
        for reference, verdict in zip(references, verdicts, strict=True):
            if blamed.route.strict:
                self._run_strictly(target, executable, reference, blamed, unsaid)
            elif blamed.route.argues and isinstance(verdict, Inconclusive):
                try:
                    self._run_strictly(target, executable, reference, blamed, unsaid)
                    self._run_out_of_range(target, executable, reference, blamed)
                except Failed as failed:
                    self.arguable.append(failed.failure)
        return verdicts

    def _run_strictly(
        self, target: Target, executable: Executable, reference: Reference, blamed: Suspect, unsaid: Set[str]
    ) -> None:
        if not isinstance(reference.run.outcome, Returned) or not target.undefined:
            return
        met = target.undefined & hazards_met(reference.module, reference.args, self.budget)
        if met and met.isdisjoint(unsaid):
            suspect = replace(blamed, inputs=(reference.args,), hazard=min(met))
            self._run_once(leaving_undefined(target, frozenset()), executable, reference, suspect)

    def _run_out_of_range(
        self, target: Target, executable: Executable, reference: Reference, blamed: Suspect
    ) -> None:
        if reference.run.outcome != Trapped("index-out-of-range") or target.contained or target.keeps_traps:
            return
        suspect = replace(blamed, inputs=(reference.args,), hazard=UNCHECKED_READ)
        with self.step("run targets and compare", suspect):
            actual = executable(tuple(map(detached, reference.args)), self.budget, NO_HOOKS)
        if isinstance(actual.outcome, Returned):
            answers = {"interp": answer_of(reference.run), target.name: answer_of(actual)}
            message = "an index is negative or too large, and it gives a value"
            raise Failed(Failure(suspect, "wrong-result", message, answers=answers))

    def _run_once(
        self, target: Target, executable: Executable, reference: Reference, suspect: Suspect
    ) -> Verdict:
        with self.step("run targets and compare", suspect, 3 * (reference.run.steps or 0)):
            try:
                verdict = check_target(reference, target, executable)
            except Untested as untested:
                return Inconclusive(str(untested))
        if isinstance(verdict, Disagree):
            answers = {"interp": answer_of(reference.run), target.name: answer_of(verdict.actual)}
            raise Failed(Failure(suspect, "wrong-result", verdict.message, answers=answers))
        return verdict

    def count(self, route: Route, verdicts: list[Verdict]) -> None:
        for position, verdict in enumerate(verdicts):
            if isinstance(verdict, Agree):
                self.tally.add("comparisons", "agree")
                self.agreed.append((route, position, verdict.actual))
            elif isinstance(verdict, Inconclusive):
                self.tally.add("inconclusive", verdict.reason)
                self.skipped.setdefault(position, verdict.reason)
        if not any(isinstance(verdict, Agree) for verdict in verdicts):
            self.tally.mark("programs", "inconclusive")

    def settle(self, failure: Failure | None) -> None:
        """Says whether the program was judged. A wrong result is a judgement; a crash cut it short."""
        if failure.kind == "wrong-result" if failure else not self.tally.get("programs", "inconclusive"):
            self.tally.mark("programs", "judged")
            self.tally.mark("rewritten", *self.rewriters)


def leaving_undefined(target: Target, hazards: frozenset[str]) -> Target:
    """Enough of a target to compare with."""
    traits = {name: getattr(target, name) for name in ("keeps_traps", "lockstep", "contained", "approximate")}
    return Target(target.name, target.compile, target.supports, hazards, **traits)
