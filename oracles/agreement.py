"""Whether an optimized program, or a target, agrees with the interpreter on one input."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from ircheck.interpreter import interpret
from ircheck.ir.dtypes import Array
from ircheck.ir.nodes import Module
from ircheck.ir.runs import NO_HOOKS, Budget, Exhausted, Hooks, Returned, Run, Trapped
from ircheck.ir.values import Value
from ircheck.llvm import compile_module
from ircheck.oracles.compare import run_difference
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.intervals import Undecided, bound_run
from ircheck.oracles.rounding import OutOfBound, replay_rounding
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive, Verdict, no_value
from ircheck.targets.interface import Executable, Target

# A run that the source finishes gets this many times the budget before it is said to diverge.
PATIENCE = 100
# Of a large budget, only what the source used is multiplied, or this much if that is more.
_LEAST_STEPS = 2_000
# Runaway allocation must not make a worker large.
_MOST_PATIENT_MEMORY = 128 << 20
# Floats that differ by this much, relatively and absolutely, are never said to agree.
_FAR = 0.1


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    """A run of the interpreter, with all that is needed to repeat it."""

    module: Module
    args: tuple[Value, ...]
    budget: Budget
    run: Run


class _Logging(Protocol):
    def __call__(
        self, args: Sequence[Value], budget: Budget, hooks: Hooks, /, *, log_rounding: bool
    ) -> Run: ...


def patient_budget(reference: Reference) -> Budget:
    budget = reference.budget
    steps = min(budget.steps, max(reference.run.steps or 0, _LEAST_STEPS))
    memory = min(budget.memory * PATIENCE, _MOST_PATIENT_MEMORY)
    return Budget(max(budget.steps, steps * PATIENCE), max(budget.memory, memory))


def check_refinement(reference: Reference, optimized: Reference, reorders_floats: bool) -> Verdict:
    """Where the source gives a value, its optimized form must give the same one."""
    if not isinstance(reference.run.outcome, Returned):
        return no_value(reference.run)
    verdict = _compare(reference, optimized.run, functools.partial(_run_patiently, optimized))
    return _within_rounding(reference, verdict) if reorders_floats else verdict


def _run_patiently(optimized: Reference, budget: Budget) -> Run:
    """Native code takes the same steps, and uses them up in a thousandth of the interpreter's time."""
    if optimized.run.outcome == Exhausted("steps"):
        native = compile_module(optimized.module)(optimized.args, budget)
        if native.outcome == Exhausted("steps"):
            return native
    return interpret(optimized.module, optimized.args, budget)


def check_target(reference: Reference, target: Target, executable: Executable) -> Verdict:
    def rerun(budget: Budget) -> Run:
        return executable(reference.args, budget, NO_HOOKS)

    if target.lockstep:
        return _in_lockstep(reference, cast(_Logging, executable), rerun(reference.budget))
    outcome = reference.run.outcome
    if isinstance(outcome, Exhausted) or (isinstance(outcome, Trapped) and not target.keeps_traps):
        return no_value(reference.run)
    verdict = _compare(reference, rerun(reference.budget), rerun) if target.contained else None
    if isinstance(verdict, Agree):
        return verdict
    # Other targets are not run before this, since they may crash or hang on what they leave undefined.
    if target.undefined and (
        met := target.undefined & hazards_met(reference.module, reference.args, reference.budget)
    ):
        return Inconclusive(f"{target.name} leaves {min(met)} undefined")
    return _within_rounding(reference, verdict or _compare(reference, rerun(reference.budget), rerun))


def _compare(reference: Reference, actual: Run, rerun: Callable[[Budget], Run]) -> Verdict:
    if isinstance(actual.outcome, Exhausted):
        budget = patient_budget(reference)
        actual = rerun(budget)
        if actual.outcome == Exhausted("memory"):
            return Inconclusive("only the result runs out of memory")
        if isinstance(actual.outcome, Exhausted):
            steps = f"the source ends at step {reference.run.steps}, and this not by step {budget.steps}"
            return Disagree(actual, f"it diverges: {steps}", "diverges")
    message = run_difference(reference.run, actual)
    return Disagree(actual, message) if message else Agree(actual)


def _within_rounding(reference: Reference, verdict: Verdict) -> Verdict:
    """Forgives a mismatch that rounding can explain."""
    if not isinstance(verdict, Disagree):
        return verdict
    bounds = bound_run(reference.module, reference.args, reference.budget)
    if isinstance(bounds, Undecided):
        return Inconclusive(bounds.reason)
    if verdict.kind == "diverges":
        return verdict
    if message := bounds.outside(verdict.actual):
        return Disagree(verdict.actual, message)
    if run_difference(reference.run, verdict.actual, _far_apart):
        return Inconclusive("the results are far apart, but rounding may explain even that")
    return Agree(verdict.actual)


@np.errstate(all="ignore")
def _far_apart(expected: Array, actual: Array) -> tuple[tuple[int, ...], str] | None:
    near = np.isclose(actual.astype("float64"), expected.astype("float64"), _FAR, _FAR, equal_nan=True)
    return None if near.all() else ((), "they are far apart")


def _in_lockstep(reference: Reference, executable: _Logging, actual: Run) -> Verdict:
    """On a mismatch, the interpreter goes again with the target's roundings, and must then be equal."""
    expected, budget = reference.run, reference.budget
    if expected.outcome == Exhausted("memory"):
        return no_value(expected)
    if _step_difference(expected, actual):
        # Engines count memory differently, so only steps are held equal.
        budget = Budget(budget.steps, patient_budget(reference).memory)
        actual = executable(reference.args, budget, NO_HOOKS, log_rounding=True)
        if actual.outcome == Exhausted("memory"):
            return Inconclusive("only the result runs out of memory")
        replayed = replay_rounding(reference.module, reference.args, budget, actual.rounded or ())
        if isinstance(replayed, OutOfBound):
            return Disagree(actual, replayed.message)
        if replayed.outcome == Exhausted("memory"):
            return no_value(replayed)
        if message := _step_difference(replayed, actual):
            return Disagree(actual, message)
    return no_value(expected) if isinstance(expected.outcome, Exhausted) else Agree(actual)


def _step_difference(expected: Run, actual: Run) -> str | None:
    message = run_difference(expected, actual)
    if message is None and expected.steps != actual.steps:
        return f"expected {expected.steps} steps, got {actual.steps}"
    return message
