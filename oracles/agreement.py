"""Whether an optimized program, or a target, agrees with the interpreter on one input."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

import numpy as np

from ircheck.interpreter import interpret, outlasts
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.nodes import Module
from ircheck.ir.runs import NO_HOOKS, Budget, Exhausted, Hooks, Returned, Run, Trapped
from ircheck.ir.values import Value, detached
from ircheck.llvm import compile_module
from ircheck.ops.accuracy import FORMATS, finite_magnitude, widened
from ircheck.oracles.approximation import approximation_may_explain
from ircheck.oracles.closures import compare_closures, holds_functions
from ircheck.oracles.compare import Judge, run_difference
from ircheck.oracles.divergence import diverges, patient_budget, runaway_steps
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.intervals import Undecided, Unsettled, bound_run
from ircheck.oracles.rounding import OutOfBound, replay_rounding
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive, Verdict, no_value
from ircheck.targets.interface import Executable, Target, Unsupported

# Floats that differ by this much, relatively and absolutely, are never said to agree.
_FAR = 0.1
_FAR_APART = "the results are far apart, but rounding may explain even that"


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


def check_refinement(reference: Reference, optimized: Reference, reorders_floats: bool) -> Verdict:
    """Where the source gives a value, its optimized form must give the same one."""
    if not isinstance(reference.run.outcome, Returned):
        return no_value(reference.run)
    rerun = functools.partial(interpret, optimized.module, optimized.args)
    if isinstance(optimized.run.outcome, Exhausted):
        verdict = _patiently(reference, optimized)
    else:
        verdict = _judge(reference.run, optimized.run)
    if reorders_floats:
        verdict = _within_rounding(reference, verdict)
    return _with_closures(reference, verdict, rerun, rounds=reorders_floats)


def _patiently(reference: Reference, optimized: Reference) -> Verdict:
    """Native code takes the same steps, and uses them up in a thousandth of the interpreter's time."""
    source, module, args = reference.run, optimized.module, optimized.args
    budget = patient_budget(source, reference.budget)
    native = compile_module(module)(args, budget)
    known = None
    if native.outcome == Exhausted("memory") and (native.steps or 0) < runaway_steps(source):
        known = outlasts(module, args, runaway_steps(source))
    if diverges(source, native, known):
        return _diverging(source, native)
    return _judge(source, interpret(module, args, budget), known)


def _diverging(source: Run, actual: Run) -> Disagree:
    if actual.outcome == Exhausted("memory"):
        ending = "this goes on calling until memory runs out"
    else:
        ending = f"this not by step {actual.steps}" if actual.steps else "this does not"
    return Disagree(actual, f"it diverges: the source ends at step {source.steps}, and {ending}", "diverges")


def check_target(reference: Reference, target: Target, executable: Executable) -> Verdict:
    def rerun(budget: Budget) -> Run:
        # A target that wrote to its arguments would change the reference's result, which may be one of them.
        args = reference.args if target.lockstep else tuple(map(detached, reference.args))
        return executable(args, budget, NO_HOOKS)

    if target.lockstep:
        verdict = _in_lockstep(reference, cast(_Logging, executable), rerun(reference.budget))
    else:
        verdict = _on_its_own(reference, target, rerun)
    if target.undefined and isinstance(verdict, Agree) and holds_functions(reference.run):
        return Inconclusive(f"{target.name} may leave a call of a returned function undefined")
    return _with_closures(reference, verdict, rerun, rounds=True)


def _on_its_own(reference: Reference, target: Target, rerun: Callable[[Budget], Run]) -> Verdict:
    outcome = reference.run.outcome
    if isinstance(outcome, Exhausted) or (isinstance(outcome, Trapped) and not target.keeps_traps):
        return no_value(reference.run)
    if not target.contained:
        # It may crash or hang on what it leaves undefined.
        excuse = _excuse(reference, target)
        return excuse or _within_rounding(
            reference, _compare(reference, rerun(reference.budget), rerun), target.approximate
        )
    try:
        verdict = _compare(reference, rerun(reference.budget), rerun)
    except Unsupported:
        raise
    except Exception:
        if excuse := _excuse(reference, target):
            return excuse
        raise
    verdict = _within_rounding(reference, verdict, target.approximate)
    return verdict if isinstance(verdict, Agree) else _excuse(reference, target) or verdict


def _excuse(reference: Reference, target: Target) -> Inconclusive | None:
    met = target.undefined and target.undefined & hazards_met(
        reference.module, reference.args, reference.budget
    )
    return Inconclusive(f"{target.name} leaves {min(met)} undefined") if met else None


def _compare(reference: Reference, actual: Run, rerun: Callable[[Budget], Run]) -> Verdict:
    if isinstance(actual.outcome, Exhausted):
        actual = rerun(patient_budget(reference.run, reference.budget))
    return _judge(reference.run, actual)


def _judge(source: Run, actual: Run, known_to_outlast: bool | None = None) -> Verdict:
    if diverges(source, actual, known_to_outlast):
        return _diverging(source, actual)
    if isinstance(actual.outcome, Exhausted):
        return Inconclusive("only the result runs out of memory")
    message = run_difference(source, actual)
    return Disagree(actual, message) if message else Agree(actual)


def _with_closures(
    reference: Reference, verdict: Verdict, rerun: Callable[[Budget], Run], *, rounds: bool
) -> Verdict:
    """Results that look alike agree only if the functions in them do."""
    if not isinstance(verdict, Agree) or not holds_functions(reference.run):
        return verdict
    module, args, budget = reference.module, reference.args, reference.budget
    other = functools.partial(rerun, patient_budget(reference.run, budget))
    verdict = compare_closures(lambda: (interpret(module, args, budget), None), other, budget)
    if not rounds or not isinstance(verdict, Disagree):
        return verdict

    def bounded() -> tuple[Run, Judge]:
        bounds = bound_run(module, args, budget)
        if isinstance(bounds, Undecided):
            raise Unsettled(bounds.reason)

        def judge(expected: Array, actual: Array) -> tuple[tuple[int, ...], str] | None:
            found = bounds.first_outside(expected, actual)
            if not found and _far_apart(expected, actual):
                raise Unsettled(_FAR_APART)
            return found

        return bounds.run, judge

    try:
        return compare_closures(bounded, other, budget)
    except Unsettled as unsettled:
        return Inconclusive(str(unsettled))


def _within_rounding(reference: Reference, verdict: Verdict, approximate: bool = False) -> Verdict:
    """Forgives a mismatch that rounding can explain."""
    if not isinstance(verdict, Disagree):
        return verdict
    bounds = bound_run(reference.module, reference.args, reference.budget)
    if isinstance(bounds, Undecided):
        return Inconclusive(bounds.reason)
    if verdict.kind == "diverges":
        return verdict
    if message := bounds.outside(verdict.actual):
        run = reference.module, reference.args, reference.budget
        if approximate and approximation_may_explain(*run, bounds, verdict.actual):
            return Inconclusive("approximate kernels may explain the difference")
        return Disagree(verdict.actual, message)
    if run_difference(reference.run, verdict.actual, _far_apart):
        return Inconclusive(_FAR_APART)
    return Agree(verdict.actual)


@np.errstate(all="ignore")
def _far_apart(expected: Array, actual: Array) -> tuple[tuple[int, ...], str] | None:
    if dtype_of(expected) not in FLOATS:
        return (), "they are far apart"
    # Small results are held to their own scale, down to what is left where numbers near 1 cancel.
    scale = max(finite_magnitude(expected).max(initial=0), 1e4 * FORMATS[dtype_of(expected)].epsilon)
    near = np.isclose(widened(actual), widened(expected), _FAR, _FAR * min(scale, 1), equal_nan=True)
    return None if near.all() else ((), "they are far apart")


def _in_lockstep(reference: Reference, executable: _Logging, actual: Run) -> Verdict:
    """On a mismatch, the interpreter goes again with the target's roundings, and must then be equal."""
    expected, budget = reference.run, reference.budget
    if expected.outcome == Exhausted("memory"):
        return no_value(expected)
    if _step_difference(expected, actual):
        # Engines count memory differently, so only steps are held equal.
        budget = Budget(budget.steps, patient_budget(expected, budget).memory)
        actual = executable(reference.args, budget, NO_HOOKS, log_rounding=True)
        if actual.outcome == Exhausted("memory"):
            return _out_of_memory(reference, actual)
        replayed = replay_rounding(reference.module, reference.args, budget, actual.rounded or ())
        if isinstance(replayed, OutOfBound):
            return Disagree(actual, replayed.message)
        if replayed.outcome == Exhausted("memory"):
            return no_value(replayed)
        if message := _step_difference(replayed, actual):
            return Disagree(actual, message)
    return no_value(expected) if isinstance(expected.outcome, Exhausted) else Agree(actual)


def _out_of_memory(reference: Reference, actual: Run) -> Verdict:
    if not isinstance(reference.run.outcome, Exhausted) and diverges(reference.run, actual):
        return _within_rounding(reference, _diverging(reference.run, actual))
    return Inconclusive("only the result runs out of memory")


def _step_difference(expected: Run, actual: Run) -> str | None:
    message = run_difference(expected, actual)
    if message is None and expected.steps != actual.steps:
        return f"expected {expected.steps} steps, got {actual.steps}"
    return message
