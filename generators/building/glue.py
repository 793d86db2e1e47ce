"""The few operator calls that carry a tensor to another dtype or shape, keeping what it says.

Each uses only what the profile allows, and gives None, or does without, where that is too little.
"""

from typing import Any

from ircheck.generators.building.context import Context
from ircheck.generators.tensors import Flavour, draw_tensor
from ircheck.ir import nodes as n
from ircheck.ir.attrs import NO_ATTRS, Attrs
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import FLOATS, array
from ircheck.ir.typeof import cast_to, type_of
from ircheck.ir.types import TensorType
from ircheck.ops.calls import call, type_call

_FLOAT_MIXERS = ("add", "subtract", "subtract", "add", "multiply")
_INTEGER_MIXERS = ("add", "subtract", "subtract", "add", "subtract", "bitwise_xor")
_BOOL_MIXERS = ("logical_xor", "not_equal", "equal")
_LARGEST_SAFE_FLOAT = 2000
_LOSSY_MIXERS = ("multiply", "maximum", "minimum", "bitwise_or", "logical_or", "logical_and")


def tensor_of(expr: n.Expr) -> TensorType:
    type_ = expr.type if type(expr) is n.OpCall or type(expr) is n.Var else type_of(expr)
    assert isinstance(type_, TensorType), type_
    return type_


def allows(context: Context, name: str, dtype: str) -> bool:
    return dtype in context.palette.accepts.get(name, ())


def operate(context: Context, name: str, *args: n.Expr, **attrs: Any) -> n.Expr | None:
    types = tuple([tensor_of(arg) for arg in args])
    if not allows(context, name, types[0].dtype):
        return None
    context.fuel -= 1
    return n.OpCall(name, args, *type_call(name, types, Attrs(attrs) if attrs else NO_ATTRS))


def number(context: Context, value: float, dtype: str) -> n.Constant:
    context.fuel -= 1
    return n.Constant(array(value, dtype))


def constant(context: Context, type_: TensorType, flavour: Flavour | None = None) -> n.Expr:
    """Takes 1 for each size that only the run knows, since 1 broadcasts."""
    context.fuel -= 1
    shape = tuple([dim if isinstance(dim, int) else 1 for dim in type_.shape])
    numbers = draw_tensor(context.choose, shape, type_.dtype, flavour)
    dialect = context.palette.dialect
    if dialect.tames_constants and type_.dtype in FLOATS and type_.dtype not in dialect.defined_edges:
        # Floats are taken to be finite, so a constant that is not would spoil every run.
        numbers[~(abs(numbers.astype("float64")) < _LARGEST_SAFE_FLOAT)] = 7
    return cast_to(n.Constant(numbers), type_)


def to_dtype(context: Context, expr: n.Expr, dtype: str) -> n.Expr | None:
    given = tensor_of(expr).dtype
    if given == dtype:
        return expr
    if dtype == "bool":
        # A cast would be true for nearly every value.
        return operate(context, "greater", expr, number(context, context.choose.one_of((1, 0, 2)), given))
    return operate(context, "cast", expr, dtype=dtype)


def total(context: Context, expr: n.Expr, **attrs: Any) -> n.Expr | None:
    if tensor_of(expr).dtype == "bool":
        expr = to_dtype(context, expr, context.palette.control_dtype) or expr
    return operate(context, "sum", expr, **attrs)


def to_scalar(context: Context, expr: n.Expr, dtype: str) -> n.Expr | None:
    scalar = total(context, expr) if tensor_of(expr).shape else expr
    return scalar and to_dtype(context, scalar, dtype)


def combine(context: Context, left: n.Expr, right: n.Expr) -> n.Expr | None:
    """A broadcasting call on two tensors of one dtype that depends on both."""
    dtype = tensor_of(left).dtype
    mixers = _FLOAT_MIXERS if dtype in FLOATS else _BOOL_MIXERS if dtype == "bool" else _INTEGER_MIXERS
    turn = context.choose.below(2 * len(mixers))
    if turn % 2:
        left, right = right, left
    for name in (mixers[turn // 2], *mixers, *_LOSSY_MIXERS):
        if allows(context, name, dtype):
            return operate(context, name, left, right)
    return None


def mix(context: Context, base: n.Expr, other: n.Expr) -> n.Expr:
    """A tensor of `base`'s type that depends on `other` too."""
    wanted, given = tensor_of(base), tensor_of(other)
    tail = wanted.shape[len(wanted.shape) - len(given.shape) :]
    if given.shape == tail and ANY not in tail:
        operand = to_dtype(context, other, wanted.dtype)
    else:
        operand = to_scalar(context, other, wanted.dtype)
    return (operand and combine(context, base, operand)) or base


def convert(context: Context, expr: n.Expr, wanted: TensorType) -> n.Expr | None:
    """`expr` as a `wanted`, if that needs no second tensor."""
    if not wanted.shape:
        return to_scalar(context, expr, wanted.dtype)
    given = tensor_of(expr).shape
    if len(given) != len(wanted.shape) or any(
        b not in (a, ANY) for a, b in zip(given, wanted.shape, strict=True)
    ):
        return None
    converted = to_dtype(context, expr, wanted.dtype)
    return converted and cast_to(converted, wanted)


def spread(context: Context, base: n.Expr, seed: n.Var, axes: dict[int, int], exact: bool) -> n.Expr | None:
    """Stretches each axis of `base` that is a key of `axes`, from 1 to the size of that axis of `seed`.

    The elements stay as they are if `exact`; otherwise they also depend on the seed's.
    """
    wanted = tensor_of(base)
    for axis, seed_axis in axes.items():
        context.fuel -= 1
        line: n.Expr | None = seed
        if len(tensor_of(seed).shape) > 1:
            line = total(context, seed, axis=(seed_axis,), exclude=True)
        line = line and to_dtype(context, line, wanted.dtype)
        if line and exact:
            line = operate(context, "zeros_like", line)
        if line and axis < len(wanted.shape) - 1:
            line = operate(context, "expand_dims", line, axis=1, num_newaxis=len(wanted.shape) - 1 - axis)
        joined = line and operate(context, "logical_xor" if wanted.dtype == "bool" else "add", base, line)
        if joined is None:
            return None
        base = joined
    return base


def at_least_one(context: Context, expr: n.Expr) -> n.Expr | None:
    """Positive, and so a safe divisor, scale or logarithm."""
    dtype = tensor_of(expr).dtype
    if dtype not in FLOATS:
        return within(context, expr, 1, 8)
    if not context.palette.dialect.allows_call(call("abs", expr)):
        return None
    size = operate(context, "abs", expr)
    return size and operate(context, "add", size, number(context, 1, dtype))


def within(context: Context, expr: n.Expr, low: int, high: int) -> n.Expr | None:
    """Wraps the elements into an inclusive range, which keeps more of them apart than clipping does."""
    dtype = tensor_of(expr).dtype
    if dtype in FLOATS or high - low > 100 or (low < 0 and dtype.startswith("u")):
        return None
    wrapped = operate(context, "floor_mod", expr, number(context, high - low + 1, dtype))
    return wrapped and (operate(context, "add", wrapped, number(context, low, dtype)) if low else wrapped)
