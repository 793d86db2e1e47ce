"""Examines programs in a sandbox, so that a native crash or a hang is a failure like any other."""

import pickle
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from ircheck.campaign.catalog import Catalog
from ircheck.campaign.examine import Examiner
from ircheck.campaign.failure import Failure, Suspect, answer_of
from ircheck.campaign.mutants import Mutant, plant
from ircheck.campaign.recorded import first_unexpected
from ircheck.campaign.routes import Route
from ircheck.campaign.sandbox import WALL_FACTOR, Death, Inside, Sandbox
from ircheck.campaign.steps import Failed, Stage
from ircheck.campaign.tally import Tally
from ircheck.ir.nodes import Module
from ircheck.ir.runs import NO_HOOKS, Budget
from ircheck.ir.stack import deep_stack
from ircheck.ir.values import Value
from ircheck.text import Case

CAMPAIGN_BUDGET = Budget(steps=2_000, memory=4 << 20)
DEFAULT_TIMEOUT = 10.0
# Far slower than the interpreter is, so that using up a large budget is never taken for a hang.
_STEPS_PER_SECOND = 2_000


@dataclass(frozen=True, slots=True)
class Limits:
    """A step hangs when it takes `timeout` CPU-seconds more than the budget can account for."""

    budget: Budget = CAMPAIGN_BUDGET
    timeout: float = DEFAULT_TIMEOUT

    def seconds(self, calls: int) -> float:
        return self.timeout + calls / _STEPS_PER_SECOND


@dataclass(frozen=True, slots=True, eq=False)
class Examination:
    failure: Failure | None
    tally: Tally = field(default_factory=Tally)


class Lab:
    """A sandbox that knows the user's passes and targets, and has the mutant planted if there is one."""

    def __init__(self, catalog: Catalog, mutant: Mutant | None = None) -> None:
        self.catalog = catalog
        self.mutant = mutant
        self.sandbox = Sandbox(catalog, lambda: plant(mutant) if mutant else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.sandbox.close()

    def examine(
        self, module: Module, cases: Sequence[Case], routes: Sequence[Route], limits: Limits
    ) -> Examination:
        return self.watched(limits, _examine, module, cases, routes, limits)

    def watched(self, limits: Limits, function: Callable[..., Examination], *args: object) -> Examination:
        """Runs a function that notes each suspect. If the process dies, the last one is blamed."""
        outcome = self.call(function, *args)
        # Someone else may have sent the signal, so that death counts only if it comes again.
        if isinstance(outcome, Death) and (killed_from_outside(outcome) or outcome.note is None):
            outcome = self.call(function, *args)
        if not isinstance(outcome, Death):
            assert isinstance(outcome, Examination)
            return outcome
        if outcome.note is None:
            raise RuntimeError(f"a worker died with {outcome} before it began")
        suspect, packed = outcome.note
        with deep_stack():
            suspect = replace(suspect, module=pickle.loads(packed))
        return Examination(blame_death(suspect, outcome, limits))

    def call(self, function: Callable[..., object], *args: object) -> Any:
        self.sandbox.submit(function, *args)
        return self.sandbox.collect()

    def answer(self, engine: str, module: Module, args: Sequence[Value], limits: Limits) -> str:
        outcome = self.call(_answer, engine, module, args, limits)
        return f"the process died with {outcome}" if isinstance(outcome, Death) else str(outcome)


def killed_from_outside(death: Death) -> bool:
    return -death.status in (signal.SIGKILL, signal.SIGTERM)


def blame_death(suspect: Suspect, death: Death, limits: Limits) -> Failure:
    if death.hung:
        waited = -death.status == signal.SIGALRM
        limit = f"{limits.timeout * WALL_FACTOR:g} seconds" if waited else f"{limits.timeout:g} CPU-seconds"
        return Failure(suspect, "hang", f"it did not finish within the timeout of {limit}")
    return Failure(suspect, "abort", f"the process died with {death}")


def new_examiner(inside: Inside, limits: Limits, noting: bool = True) -> Examiner:
    # Many steps share a module, and only a death makes the parent read one.
    packed: dict[int, tuple[Module, bytes]] = {}

    def watch(suspect: Suspect, calls: int) -> None:
        if noting:
            module = suspect.module
            if id(module) not in packed:
                packed[id(module)] = module, pickle.dumps(module)
            inside.note((replace(suspect, module=Module({})), packed[id(module)][1]))
        inside.allow(limits.seconds(calls))

    return Examiner(inside.context, limits.budget, watch)


def _examine(
    inside: Inside, module: Module, cases: Sequence[Case], routes: Sequence[Route], limits: Limits
) -> Examination:
    examiner = new_examiner(inside, limits)
    source = Stage(module, tuple([tuple(case.args) for case in cases]))
    try:
        runs = [(Route(), at, each.run) for at, each in enumerate(examiner.references(source))]
        examiner.follow(source, routes)
    except Failed as failed:
        return Examination(failed.failure, examiner.tally)
    inside.allow(0)
    # Inputs that z3 added come after the cases, and have no recorded result.
    runs += [(route, at, run) for route, at, run in examiner.agreed if at < len(cases)]
    return Examination(first_unexpected(module, cases, runs), examiner.tally)


def _answer(inside: Inside, engine: str, module: Module, args: Sequence[Value], limits: Limits) -> str:
    inside.allow(limits.seconds(limits.budget.steps))
    catalog: Catalog = inside.context
    try:
        return answer_of(catalog.find_target(engine).compile(module)(args, limits.budget, NO_HOOKS))
    except Exception as error:
        return f"it raised {type(error).__name__}"
