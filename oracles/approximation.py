"""Whether approximate kernels may explain a result that lies outside its error intervals.

A fast sigmoid gives 0 for 1e-19, and a scale that is folded into a product's weights rounds where the
product did not. Both are off by a few epsilons of 1, or of the product's terms, in a call marked ≈. So the
interpreter runs a few more times with such errors put in, to see how far they move each element.
"""

from collections.abc import Callable, Sequence

import numpy as np

from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.runs import Budget, Returned, Run
from ircheck.ir.types import TensorType, TupleType, walk_type
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS
from ircheck.ops.accuracy import FORMATS, widened
from ircheck.ops.declaration import Arrays, Result, tensors_of
from ircheck.oracles.intervals import Bounds

_EPSILONS = 2
# A few trials do not find the worst case.
_MARGIN = 4
_RANDOM_TRIALS = 3


@np.errstate(all="ignore")
def approximation_may_explain(
    module: Module, args: Sequence[Value], budget: Budget, bounds: Bounds, actual: Run
) -> bool:
    """Only for runs that give tensors and tuples."""
    if not all(isinstance(each, TensorType | TupleType) for each in walk_type(module.main.result_type)):
        return False
    random = np.random.default_rng(0)
    shifts: list[Callable[[Array, Array], Array]] = [
        lambda x, error: x + error,
        lambda x, error: x - error,
        lambda x, error: np.where(abs(x) < error, 0, x),
        *[lambda x, error: x + error * random.choice((-1, 1), x.shape)] * _RANDOM_TRIALS,
    ]
    expected, got = _tensors(bounds.run), _tensors(actual)
    trials = [_tensors(_run_with(shift, module, args, budget)) for shift in shifts]
    if any(_types(each) != _types(expected) for each in trials):
        return True
    if _types(got) != _types(expected):
        return False
    for x, y, *moved in zip(expected, got, *trials, strict=True):
        spread = np.max([_distance(x, each) for each in moved], axis=0)
        if dtype_of(x) in FLOATS:
            spread = bounds.reach(x) + _MARGIN * spread
        if not (_distance(x, y) <= spread).all():
            return False
    return True


def _run_with(
    shift: Callable[[Array, Array], Array], module: Module, args: Sequence[Value], budget: Budget
) -> Run:
    def observe(call: OpCall, operands: Arrays, result: Result) -> Result:
        declared, (first, *rest) = OPERATORS[call.op].error, tensors_of(result)
        if declared is None or dtype_of(first) not in FLOATS:
            return result
        error = declared(operands, call.attrs, first) + _EPSILONS * FORMATS[dtype_of(first)].epsilon
        moved = np.asarray(shift(widened(first), np.where(np.isfinite(error), error, 0))).astype(first.dtype)
        return (moved, *rest) if isinstance(result, tuple) else moved

    return interpret(module, args, budget, observe=observe)


def _tensors(run: Run) -> list[Array]:
    return _flattened((*run.debug, run.outcome.value) if isinstance(run.outcome, Returned) else run.debug)


def _flattened(value: Value) -> list[Array]:
    """A tensor that is returned twice stands twice, since the other run may not share it."""
    if isinstance(value, tuple):
        return [tensor for each in value for tensor in _flattened(each)]
    return [value] if isinstance(value, np.ndarray) else []


def _types(tensors: Sequence[Array]) -> list[object]:
    return [(x.dtype, x.shape) for x in tensors]


def _distance(x: Array, y: Array) -> Array:
    """Integers and booleans are either the same, or as far apart as can be."""
    apart = (
        np.nan_to_num(abs(widened(x) - widened(y)), nan=np.inf, posinf=np.inf)
        if dtype_of(x) in FLOATS
        else np.inf
    )
    return np.where((x == y) | ((x != x) & (y != y)), 0.0, apart)
