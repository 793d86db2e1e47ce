"""Compares two runs with no error intervals: of what we cannot interpret, or in a lower precision.

Floats agree in half of their digits, at the scale of the tensor. A larger difference is a failure only if
the baseline does not move as much when its inputs are nudged.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from ircheck import ir
from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.runs import Returned, Run
from ircheck.ir.values import Value
from ircheck.ops.accuracy import FORMATS, finite_magnitude, widened
from ircheck.oracles.agreement import Reference
from ircheck.oracles.compare import all_parts, run_difference
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive, Verdict, no_value

Runner = Callable[[Sequence[Value]], Run]

_NUDGES, _NUDGE_STEPS = 4, 8
# How much less than the tolerance a nudge must move a result, for a difference to count.
_STEADY = 0.25


def check_pair(
    baseline: Runner, other: Runner, args: Sequence[Value], precision: str | None
) -> tuple[Run, Verdict]:
    """Gives the baseline's run too. `precision` is a float dtype that the other may compute in."""
    expected = baseline(args)
    if not isinstance(expected.outcome, Returned):
        return expected, no_value(expected)
    actual = other(args)
    least = max(
        [FORMATS[x].epsilon for x in (*_float_dtypes((*args, expected.outcome.value)), precision) if x],
        default=0.0,
    )
    if not run_difference(expected, actual, functools.partial(_apart, least**0.5, 0)):
        return expected, Agree(actual)
    if not _finite(expected) or (precision and not _finite(actual)):
        return expected, Inconclusive("the results differ, and hold an infinity or a NaN")
    # Terms near 1 may cancel, and leave a result that is small beside their rounding.
    message = run_difference(expected, actual, functools.partial(_apart, least**0.5, 1))
    random = np.random.RandomState(0)
    nudged = (baseline([_nudged(each, least, random) for each in args]) for _ in range(_NUDGES))
    steady = functools.partial(_apart, _STEADY * least**0.5, 1)
    if not message or any(run_difference(expected, each, steady) for each in nudged):
        return expected, Inconclusive("the results differ, but rounding may explain it")
    return expected, Disagree(actual, message)


def moves_with_constants(reference: Reference, precision: str) -> bool:
    """Whether nudging the program's constants moves its result. A lower precision rounds those too."""
    epsilon, random = FORMATS[precision].epsilon, np.random.RandomState(0)

    def nudge(expr: ir.Expr) -> ir.Expr:
        if not isinstance(expr, ir.Constant):
            return expr
        return ir.Constant(np.asarray(_nudged(expr.value, epsilon, random)))

    modules = (ir.rewrite(reference.module, nudge) for _ in range(_NUDGES))
    runs = (interpret(each, reference.args, reference.budget) for each in modules)
    steady = functools.partial(_apart, _STEADY * epsilon**0.5, 1)
    return any(run_difference(reference.run, each, steady) for each in runs)


def _floats(value: Value) -> list[Array]:
    return [x for x in all_parts([value]) if isinstance(x, np.ndarray) and dtype_of(x) in FLOATS]


def _float_dtypes(value: Value) -> list[str]:
    return [dtype_of(each) for each in _floats(value)]


def _finite(run: Run) -> bool:
    values = _floats(run.outcome.value) if isinstance(run.outcome, Returned) else []
    return all(np.isfinite(widened(each)).all() for each in values)


def _nudged(value: Value, epsilon: float, random: np.random.RandomState) -> Value:
    if isinstance(value, tuple):
        return tuple([_nudged(each, epsilon, random) for each in value])
    if not isinstance(value, np.ndarray) or dtype_of(value) not in FLOATS:
        return value
    factors = 1 + random.uniform(-1, 1, value.shape) * _NUDGE_STEPS * epsilon
    return np.asarray(widened(value) * factors).astype(value.dtype)


@np.errstate(all="ignore")
def _apart(
    tolerance: float, least_scale: float, expected: Array, actual: Array
) -> tuple[tuple[int, ...], str] | None:
    near = expected == actual
    if dtype_of(expected) in FLOATS:
        scale = max(float(finite_magnitude(expected).max(initial=0)), least_scale)
        near = np.isclose(widened(actual), widened(expected), 0, tolerance * scale, equal_nan=True)
    if np.all(near):
        return None
    at = tuple(map(int, np.argwhere(np.logical_not(near))[0]))
    return at, f"expected {expected[at]}, got {actual[at]}"
