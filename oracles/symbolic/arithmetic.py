"""What the primitives of the scalar domain give on numbers, and on ranges of integers."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, get_args

import numpy as np

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMPY_DTYPE, array
from ircheck.ops.domain import Unary
from ircheck.ops.families.datatype import convert

# A Python int (0 or 1 for a bool) or float, as the dtype beside it says.
Number: TypeAlias = Any
Range: TypeAlias = tuple[int, int]

RANGES: dict[str, Range] = {"bool": (0, 1), **INTEGER_RANGE}


def number(value: Number, dtype: str) -> Number:
    """Wraps or rounds a number to a dtype."""
    if dtype in FLOATS:
        return float(NUMPY_DTYPE[dtype].type(value))
    low, high = RANGES[dtype]
    return (int(value) - low) % (high - low + 1) + low


def _quotient(x: int, y: int) -> int:
    # A path that divides by zero has trapped, so its quotient is never used.
    return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1) if y else 0


def _extreme(choose: Callable[..., Number]) -> Callable[[Number, Number], Number]:
    return lambda x, y: math.nan if x != x or y != y else choose(x, y, key=lambda z: (z, math.copysign(1, z)))


def _round(x: Number) -> Number:
    whole = np.trunc(x)
    return whole + np.sign(x) if abs(x - whole) >= 0.5 else whole


_ON_BOTH: dict[str, Callable[..., Number]] = {
    "neg": operator.neg,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "eq": operator.eq,
    "lt": operator.lt,
    "le": operator.le,
    "same": lambda x, y: repr(x) == repr(y),
}
_ON_INTEGERS: dict[str, Callable[..., Number]] = _ON_BOTH | {
    "not": operator.invert,
    "div": _quotient,
    "rem": lambda x, y: x - _quotient(x, y) * y,
    "min": min,
    "max": max,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": lambda x, y: x << (y & 63),
    "shr": lambda x, y: x >> (y & 63),
}
# These work in float64. A narrower format has under half of its digits, so rounding again changes nothing.
_ON_FLOATS: dict[str, Callable[..., Number]] = _ON_BOTH | {
    "abs": abs,
    "div": np.divide,
    "rem": np.fmod,
    "pow": np.float_power,
    "min": _extreme(min),
    "max": _extreme(max),
    "round": _round,
    "erf": math.erf,
    **{
        name: getattr(np, name)
        for name in get_args(Unary)
        if name not in ("neg", "not", "abs", "round", "erf")
    },
}


def calculate(op: str, operands: Sequence[Number], source: str, dtype: str) -> Number:
    """`source` is the operands' dtype, and `dtype` the result's."""
    if op != "cast":
        return number((_ON_FLOATS if source in FLOATS else _ON_INTEGERS)[op](*operands), dtype)
    if source in FLOATS or dtype in FLOATS:
        return number(convert(array(operands[0], source), dtype).item(), dtype)
    return number(operands[0], dtype)


def result_range(op: str, operands: Sequence[Range], dtype: str) -> Range:
    """Holds every result of an integer primitive whose operands lie in their ranges."""
    least, greatest = whole = RANGES[dtype]
    (a, b), (c, d) = operands[0], operands[-1]
    match op:
        case "cast":
            ends = [a, b]
        case "neg":
            ends = [-a, -b]
        case "add" | "sub" | "mul" | "min" | "max":
            ends = [_ON_INTEGERS[op](x, y) for x in (a, b) for y in (c, d)]
        case "div" if c > 0:
            ends = [_quotient(x, y) for x in (a, b) for y in (c, d)]
        case "rem" if c > 0:
            ends = [max(min(a, 0), 1 - d), min(max(b, 0), d - 1)]
        case "and" if a >= 0 or c >= 0:
            ends = [0, min(high for low, high in operands if low >= 0)]
        case _:
            return whole
    return (min(ends), max(ends)) if least <= min(ends) and max(ends) <= greatest else whole
