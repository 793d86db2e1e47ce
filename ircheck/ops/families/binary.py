"""Operators that broadcast two tensors of one dtype and combine them, element by element."""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import (
    BOOL,
    DTYPES,
    FLOATS,
    INTEGER_RANGE,
    INTEGERS,
    ITEM_BYTES,
    NUMERIC,
    SIGNED,
    UNSIGNED,
    Array,
    dtype_of,
)
from ircheck.ir.runs import Trap
from ircheck.ir.types import TensorType
from ircheck.ops.declaration import Arrays, Pick, Result
from ircheck.ops.domain import Binary, Scalar
from ircheck.ops.elementwise import (
    Hazards,
    Values,
    elementwise,
    library_function,
    on_nan,
    on_wide_overflow,
    one_dtype,
    picking,
)
from ircheck.ops.hazards import DIVISION_OVERFLOW, NAN_NOT_EQUAL, NAN_ORDER, SHIFT_RANGE

_binary = functools.partial(elementwise, family="binary", arguments=("x", "y"))
OnArrays = Callable[[Array, Array], Any]
OnScalars = Callable[[Scalar, Scalar], Scalar]


def _arithmetic(name: str, symbol: str, reference: OnArrays, scalar: OnScalars) -> None:
    _binary(
        name,
        summary=f"x {symbol} y. Integers wrap.",
        dtypes=NUMERIC,
        reference=reference,
        scalar=scalar,
        hazards=on_wide_overflow(reference),
    )


_arithmetic("add", "+", np.add, operator.add)
_arithmetic("subtract", "-", np.subtract, operator.sub)
_arithmetic("multiply", "*", np.multiply, operator.mul)


def _division_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterable[str]:
    x, y = operands
    if dtype_of(x) in SIGNED and ((x == INTEGER_RANGE[dtype_of(x)][0]) & (y == -1)).any():
        yield DIVISION_OVERFLOW


def _division(
    name: str, summary: str, *, integers: OnArrays, floats: OnArrays, scalar: OnScalars, jumps: bool = True
) -> None:
    def reference(x: Array, y: Array) -> Any:
        if dtype_of(x) in FLOATS:
            return floats(x, y)
        # An empty x broadcasts to an empty result, in which nothing is divided.
        if x.size and np.count_nonzero(y) < y.size:
            raise Trap("division-by-zero")
        return integers(x, y)

    def guarded(x: Scalar, y: Scalar) -> Scalar:
        if x.dtype not in FLOATS:
            x.domain.require(y.ne(0), "division-by-zero")
        return scalar(x, y)

    _binary(
        name,
        summary=f"{summary} An integer y of 0 traps, and the least integer over -1 wraps.",
        dtypes=NUMERIC,
        reference=reference,
        scalar=guarded,
        pick=picking("any", "nonzero"),
        hazards=_division_hazards,
        jumps=jumps,
    )


def _rounded_up(remainder: Scalar, y: Scalar) -> Scalar:
    """Whether truncating an integer quotient took it above its floor."""
    return remainder.ne(0) & (remainder < 0).ne(y < 0)


def _floor_divide(x: Scalar, y: Scalar) -> Scalar:
    if x.dtype in FLOATS:
        return (x / y).apply("floor")
    return x / y - _rounded_up(x % y, y).to(x.dtype)


def _floor_mod(x: Scalar, y: Scalar) -> Scalar:
    if x.dtype in FLOATS:
        return x - _floor_divide(x, y) * y
    remainder = x % y
    return _rounded_up(remainder, y).select(remainder + y, remainder)


_division(
    "divide",
    "x / y, toward zero on integers.",
    integers=lambda x, y: np.floor_divide(x - np.fmod(x, y), y),
    floats=np.divide,
    scalar=operator.truediv,
    jumps=False,
)
_division(
    "floor_divide",
    "x / y, toward -inf. On floats it is the floor of the rounded quotient.",
    integers=np.floor_divide,
    floats=lambda x, y: np.floor(x / y),
    scalar=_floor_divide,
)
_division(
    "mod", "The remainder with the sign of x, as C's.", integers=np.fmod, floats=np.fmod, scalar=operator.mod
)
_division(
    "floor_mod",
    "The remainder with the sign of y. On floats it is x - floor(x / y) * y, rounded after each step.",
    integers=np.mod,
    floats=lambda x, y: x - np.floor(x / y) * y,
    scalar=_floor_mod,
)


def _pick_power(choose: Choices, seed: TensorType) -> Pick:
    pick = picking("any", (0, 3)) if choose.chance(0.4) else picking("positive", "any")
    return pick(choose, seed)


def _power(x: Array, y: Array) -> Array:
    # `np.power` takes a square root for an exponent of 0.5, which is wrong at -inf and -0.0.
    return np.where((y == 0) | (x == 1), 1.0, np.float_power(x, y))


library_function(
    "power",
    _power,
    family="binary",
    summary="x to the power y, as C's `pow`: y = 0 gives 1, and a negative x with a fractional y gives NaN.",
    arguments=("x", "y"),
    # C's `pow` gives NaN in these two cases for a signalling NaN, but here all NaNs are alike.
    scalar=lambda x, y: (y.eq(0) | x.eq(1)).select(x.like(1), x.combine("pow", y)),
    pick=_pick_power,
)


def maximum(x: Array, y: Array) -> Array:
    """NumPy's, with -0.0 below 0.0."""
    larger: Array = np.maximum(x, y)
    if dtype_of(x) in FLOATS and np.count_nonzero(larger) < larger.size:
        return np.where((x == y) & np.signbit(x), y, np.where(x == y, x, larger))
    return larger


def minimum(x: Array, y: Array) -> Array:
    """NumPy's, with -0.0 below 0.0."""
    return -maximum(-x, -y) if dtype_of(x) in FLOATS else np.minimum(x, y)


def _extreme(name: str, which: str, reference: OnArrays, combine: Binary) -> None:
    _binary(
        name,
        summary=f"The {which} of x and y, or NaN if either is one. -0.0 is below 0.0.",
        dtypes=DTYPES,
        reference=reference,
        scalar=lambda x, y: x.combine(combine, y),
        hazards=on_nan(NAN_ORDER),
    )


_extreme("maximum", "greater", maximum, "max")
_extreme("minimum", "lesser", minimum, "min")


def _comparison_dtype(operands: Sequence[TensorType], attrs: Attrs) -> str:
    one_dtype(operands)
    return "bool"


def _comparison(name: str, symbol: str, scalar: OnScalars, hazards: Hazards | None = None) -> None:
    _binary(
        name,
        summary=f"x {symbol} y. The zeros are equal, and with a NaN it is {symbol == '!='}.",
        dtypes=DTYPES,
        result_dtype=_comparison_dtype,
        reference=getattr(np, name),
        scalar=scalar,
        hazards=hazards,
    )


_comparison("equal", "==", Scalar.eq)
_comparison("not_equal", "!=", Scalar.ne, on_nan(NAN_NOT_EQUAL))
_comparison("less", "<", operator.lt)
_comparison("less_equal", "<=", operator.le)
_comparison("greater", ">", operator.gt)
_comparison("greater_equal", ">=", operator.ge)


def _connective(word: str, scalar: OnScalars) -> None:
    logical, bitwise = f"logical_{word}", f"bitwise_{word}"
    _binary(logical, summary=f"x {word} y.", dtypes=BOOL, reference=getattr(np, logical), scalar=scalar)
    _binary(
        bitwise,
        summary=f"x {word} y, bit by bit, in two's complement.",
        dtypes=BOOL + INTEGERS,
        reference=getattr(np, bitwise),
        scalar=scalar,
    )


_connective("and", operator.and_)
_connective("or", operator.or_)
_connective("xor", operator.xor)


def _width(dtype: str) -> int:
    return 8 * ITEM_BYTES[dtype]


def _shift_scalar(direction: Binary, x: Scalar, y: Scalar) -> Scalar:
    width = _width(x.dtype)
    in_range = (y >= 0) & (y < width)
    shifted = x.combine(direction, in_range.select(y, width - 1))
    # Shifting a signed integer right by all but one of its bits already leaves only the sign.
    return in_range.select(shifted, 0) if direction == "shl" or x.dtype in UNSIGNED else shifted


def _shift_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterable[str]:
    y = operands[1]
    if ((y < 0) | (y >= _width(dtype_of(y)))).any():
        yield SHIFT_RANGE


def _pick_shift(choose: Choices, seed: TensorType) -> Pick:
    in_range = (0, _width(seed.dtype) - 1)
    amounts: list[tuple[int, Values]] = [(6, (0, 3)), (3, in_range), (1, "any")]
    return picking("any", choose.weighted(amounts))(choose, seed)


def _shift(name: str, summary: str, direction: Binary) -> None:
    _binary(
        name,
        summary=f"{summary} A y that is negative, or the width or more, shifts every bit out.",
        dtypes=INTEGERS,
        reference=getattr(np, name),
        scalar=functools.partial(_shift_scalar, direction),
        pick=_pick_shift,
        hazards=_shift_hazards,
    )


_shift("left_shift", "x << y, dropping the high bits.", "shl")
_shift("right_shift", "x >> y, keeping the sign of a signed x.", "shr")
