"""What small tensors hold before any run: numbers, or polynomials in the named sizes.

A compiler that computes shapes with tensor operators needs this for ranks, axes and sizes to be known.
"""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY, Dim, dim_product, terms_of
from ircheck.ir.dtypes import DTYPE_NAME, FLOATS, NUMPY_DTYPE, Array
from ircheck.ir.runs import BudgetExhausted, Trap
from ircheck.ir.typeof import type_of
from ircheck.ir.types import TensorType
from ircheck.ops import OPERATORS
from ircheck.ops.evaluate import evaluate

_MOST_BYTES = 1 << 19
_MOST_UNKNOWNS = 128
# These only move the elements of their first argument.
_MOVES = frozenset({
    "broadcast_to", "concatenate", "expand_dims", "gather", "reshape", "reverse", "squeeze", "stack",
    "strided_slice", "take", "tile", "transpose",
})  # fmt: skip
_NO_ROUNDING = _MOVES | {"cast", "full", "where"}


def is_size(dim: Dim) -> bool:
    """Whether it is known, and never negative."""
    return dim is not ANY and all(scale > 0 for _, scale in terms_of(dim))


def exact_quotient(whole: Dim, part: Dim) -> Dim:
    """`?` unless `part` is one term, which divides each term of `whole`."""
    if whole is ANY or part is ANY or len(terms_of(part)) != 1:
        return ANY
    ((divisors, divisor),) = terms_of(part)
    total: Dim = 0
    for factors, scale in terms_of(whole):
        if scale % divisor or any(divisors.count(each) > factors.count(each) for each in divisors):
            return ANY
        rest: list[Dim] = list(factors)
        for each in divisors:
            rest.remove(each)
        total = total + dim_product(rest) * (scale // divisor)
    return total


def _equal(left: Dim, right: Dim) -> Dim:
    gap = left - right
    if isinstance(gap, int):
        return gap == 0
    return False if is_size(gap - 1) or is_size(-1 - gap) else ANY


def _less(left: Dim, right: Dim) -> Dim:
    return True if is_size(right - left - 1) else False if is_size(left - right) else ANY


def _chosen(condition: Dim, then: Dim, otherwise: Dim) -> Dim:
    if isinstance(condition, int):
        return then if condition else otherwise
    return then if then == otherwise else ANY


_ON_SIZES: dict[str, Callable[..., Dim]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": lambda x: 0 - x,
    "equal": _equal,
    "less": _less,
    "maximum": lambda x, y: x if is_size(x - y) else y if is_size(y - x) else ANY,
    "minimum": lambda x, y: y if is_size(x - y) else x if is_size(y - x) else ANY,
    "where": _chosen,
}


class Contents:
    """Follows the definitions of variables on demand. An array of objects holds `Dim`s, and `?` if unknown.

    Rounding is for the error intervals to judge, so float arithmetic is followed only if `rounding` is set.
    """

    def __init__(self, definitions: Mapping[n.Var, n.Expr], rounding: bool = False) -> None:
        self.definitions = definitions
        self.rounding = rounding
        # A definition that could be followed cannot trap, and meets no hazard.
        self.followed: dict[n.Var, Array | None] = {}

    def of(self, expr: n.Expr) -> Array | None:
        match expr:
            case n.Constant():
                return expr.value
            case n.Var() if expr in self.definitions:
                if expr not in self.followed:
                    self.followed[expr] = self.of(self.definitions[expr])
                return self.followed[expr]
            case n.Cast() if isinstance(expr.type, TensorType):
                found = self.of(expr.value)
                return found if found is not None and found.shape == expr.type.shape else None
            case n.OpCall():
                return self._of_call(expr)
        return None

    def numbers(self, expr: n.Expr) -> Array | None:
        found = self.of(expr)
        return None if found is None or found.dtype == object else found

    def _of_call(self, call: n.OpCall) -> Array | None:
        declared = OPERATORS[call.op]
        if not isinstance(call.type, TensorType):
            return None
        args = call.args
        if declared.variadic:
            if not isinstance(args[0], n.Tuple):
                return None
            args = args[0].fields
        types = [each for each in map(type_of, args) if isinstance(each, TensorType)]
        if call.op in ("shape_of", "ndarray_size") and call.type.dtype == "int64":
            sizes = types[0].shape if call.op == "shape_of" else dim_product(types[0].shape)
            return _tidy(np.array(sizes, object), "int64")
        if not self.rounding and call.op not in _NO_ROUNDING and any(each.dtype in FLOATS for each in types):
            return None
        operands = []
        for arg, type_ in zip(args, types, strict=True):
            found = self.of(arg)
            if found is None and (found := _unknowns(type_)) is None:
                return None
            operands.append(found)
        if all(each.dtype != object for each in operands):
            return _evaluated(call, operands)
        result = _with_sizes(call, operands) if _unknowns(call.type) is not None else None
        return None if result is None else _tidy(np.asarray(result, object), call.type.dtype)


def _unknowns(type_: TensorType) -> Array | None:
    shape = [dim for dim in type_.shape if isinstance(dim, int)]
    if type_.dtype not in ("bool", "int32", "int64") or len(shape) < len(type_.shape):
        return None
    return np.full(shape, ANY, object) if math.prod(shape) <= _MOST_UNKNOWNS else None


def _tidy(sizes: Array, dtype: str) -> Array | None:
    if not all(isinstance(each, int) for each in sizes.flat):
        return sizes
    try:
        return sizes.astype(NUMPY_DTYPE[dtype])
    except OverflowError:
        return None


def _evaluated(call: n.OpCall, operands: Sequence[Array]) -> Array | None:
    declared = OPERATORS[call.op]
    try:
        with np.errstate(all="ignore"):
            result = evaluate(declared, operands, call.attrs, _MOST_BYTES)
            is_open = call.op not in _MOVES and declared.hazards
            met = is_open and declared.hazards and any(declared.hazards(operands, call.attrs, result))
    except (Trap, BudgetExhausted):
        return None
    return None if met or isinstance(result, tuple) else result


def _with_sizes(call: n.OpCall, operands: Sequence[Array]) -> Any:
    """The result, where some operand holds a size that is no number."""
    if call.op in _MOVES:
        return _moved(call, operands)
    if call.op == "cast":
        return operands[0] if call.attrs["dtype"] in ("int32", "int64") else None
    if call.op == "prod" and operands[0].ndim == 1 and call.attrs["axis"] in (None, (0,), (-1,)):
        return np.full((1,) * call.attrs["keepdims"], dim_product(operands[0].tolist()), object)
    rule = _ON_SIZES.get(call.op)
    if call.op in ("divide", "floor_divide") and operands[1].dtype in DTYPE_NAME and (operands[1] > 0).all():
        rule = exact_quotient
    return rule and np.frompyfunc(rule, len(operands), 1)(*[each.astype(object) for each in operands])


def _moved(call: n.OpCall, operands: Sequence[Array]) -> Any:
    """Moves the elements' positions with the operator itself, and looks the elements up."""
    count = len(operands) if OPERATORS[call.op].variadic else 1
    if any(each.dtype == object for each in operands[count:]):
        return None
    elements: list[Dim] = []
    positions = []
    for each in operands[:count]:
        positions.append(np.arange(len(elements), len(elements) + each.size).reshape(each.shape))
        elements += each.ravel().tolist()
    moved = _evaluated(call, [*positions, *operands[count:]])
    return None if moved is None else np.array(elements, object)[moved]
