"""Operators that map over elements."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, SIGNED, UNSIGNED
from ircheck.ir.nodes import OpCall
from ircheck.targets.kit.spelling import Spelling, direct
from ircheck.targets.onnx.spellings.sizes import FAR, filled, fits_attribute, shape_of
from ircheck.targets.onnx.spellings.tensor import Tensor

if TYPE_CHECKING:
    from ircheck.targets.onnx.exporting.writer import Writer

_SAME = {
    **{name: name.title() for name in ("abs", "cos", "erf", "exp", "log", "sigmoid", "sign", "sin", "sqrt")},
    **{name: name.title() for name in ("tan", "tanh", "equal", "less", "greater")},
    **{f"logical_{name}": name.title() for name in ("and", "or", "xor", "not")},
    **{name: name.title() for name in ("sinh", "cosh", "asin", "acos", "atan", "asinh", "acosh", "atanh")},
    "subtract": "Sub",
    "multiply": "Mul",
}
# From this opset, shifts and C's remainder are defined on signed integers.
_SIGNED_BITS = 28


def copied(W: Writer, x: Tensor) -> Tensor:
    """One of the many ways to do nothing."""
    rank = x.rank
    ways: dict[str, Callable[[], Tensor]] = {
        "Cast": lambda: W.cast(x, x.dtype, always=True),
        "Dropout": lambda: W("Dropout", x),
        "Expand": lambda: W("Expand", x, [1] * rank if W.chance("ones") else shape_of(W, x)),
        "Sum": lambda: W("Sum", x),
        "Max": lambda: W("Max", x),
        "Clip": lambda: W("Clip", x),
        "SequenceConstruct": lambda: W.typed(x.dtype, "SequenceAt", W("SequenceConstruct", x), W.axis(0, 1)),
        "Optional": lambda: Tensor(W.add("OptionalGetElement", [W("Optional", x).name], 1, {})[0], x.dtype),
    }
    if rank:
        ways |= {
            "Concat": lambda: W("Concat", x, axis=W.axis(0, rank)),
            "Slice": lambda: W("Slice", x, [0], [FAR], [W.axis(-1, rank)], [1]),
            "Pad": lambda: W("Pad", x, pads=[0] * 2 * rank),
            "Tile": lambda: W("Tile", x, [1] * rank),
            "Reshape": lambda: W("Reshape", x, [0] * rank),
        }
    way = W.one_of("way", sorted(ways))
    return ways[way]() if W.may(way, x.dtype, 0.6) else W("Identity", x)


def _negated(W: Writer, x: Tensor) -> Tensor:
    if x.dtype in UNSIGNED:
        return W("Sub", 0, x)
    return W("Mul", x, -1) if W.may("Mul", x.dtype, 0.15) else W("Neg", x)


def _rounding(write: Callable[[Writer, Tensor], Tensor], theirs: str) -> Spelling:
    return Spelling(lambda W, c, x: write(W, x) if x.dtype in FLOATS else copied(W, x), theirs=theirs)


def _rounded_away(W: Writer, x: Tensor) -> Tensor:
    """ONNX's `Round` takes halves to even."""
    size = W("Abs", x)
    whole = W("Floor", size)
    up = W.cast(W("Not", W("Less", W("Sub", size, whole), 0.5)), x.dtype)
    return W("Mul", W("Sign", x), W("Add", whole, up))


def _test(write: Callable[[Writer, Tensor], Tensor], on_integers: bool, theirs: str = "") -> Spelling:
    def spelled(W: Writer, call: OpCall, x: Tensor) -> Tensor:
        return write(W, x) if x.dtype in FLOATS else filled(W, shape_of(W, x), on_integers, "bool")

    return Spelling(spelled, theirs=theirs)


def _or_equal(strict: str) -> Spelling:
    def write(W: Writer, call: OpCall, x: Tensor, y: Tensor) -> Tensor:
        if W.has(f"{strict}OrEqual") and not W.chance("in two steps", 0.15):
            return W(f"{strict}OrEqual", x, y)
        if x.dtype in FLOATS:
            return W("Or", W(strict, x, y), W("Equal", x, y))
        return W("Not", W(strict, y, x))

    return Spelling(write, theirs=f"{strict}OrEqual")


def _extreme(op: str, logical: str, bound: str) -> Spelling:
    def write(W: Writer, call: OpCall, x: Tensor, y: Tensor) -> Tensor:
        if x.dtype == "bool":
            return W(logical, x, y)
        if op == "Max" and y.number == 0 and W.may("Relu", x.dtype, 0.3):
            return W("Relu", x)
        if not y.rank and W.opset > 10 and W.may("Clip", x.dtype, 0.35):
            return W("Clip", x, **{bound: y})
        return W(op, x, y)

    return Spelling(write, theirs=op)


def _clip(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    low, high = [W.constant(np.array(call.attrs[each]), x.dtype) for each in ("a_min", "a_max")]
    least, most = low.number, high.number
    assert least is not None and most is not None
    # Crossed bounds give the upper one in ONNX, and the lower one here.
    if not least <= most or W.may("Min", x.dtype, 0.15):
        return W("Max", W("Min", x, high), low)
    if W.opset > 10:
        return W("Clip", x, min=None if least == -math.inf else low, max=None if most == math.inf else high)
    if fits_attribute(least) and fits_attribute(most):
        return W("Clip", x, min=least, max=most)
    return W("Min", W("Max", x, low), high)


def _relu(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    if x.dtype in UNSIGNED or W.may("Max", x.dtype, 0.1):
        return W("Max", x, 0)
    return W("Clip", x, min=0) if W.may("Clip", x.dtype, 0.1) else W("Relu", x)


def _leaky_relu(W: Writer, call: OpCall, x: Tensor) -> Tensor:
    alpha = W.constant(np.array(call.attrs["alpha"]), x.dtype)
    assert alpha.number is not None
    if not fits_attribute(alpha.number) or W.may("PRelu", x.dtype, 0.2):
        return W("PRelu", x, alpha)
    return W("LeakyRelu", x, alpha=alpha.number)


def _without_overflow(W: Writer, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor | None]:
    """A divisor that is 1 where y is -1, and the sign that makes up for that, unless y is harmless.

    The least integer over -1 is undefined in ONNX, and may kill the process.
    """
    if x.dtype not in ("int32", "int64"):
        return y, None
    for operand, harmful in ((y, -1), (x, INTEGER_RANGE[x.dtype][0])):
        if operand.constant is not None and not (operand.constant == harmful).any():
            return y, None
    twice = W("Mul", W.cast(W("Equal", y, -1), x.dtype), 2)
    return W("Add", y, twice), W("Sub", 1, twice)


def _quotient(W: Writer, call: OpCall, x: Tensor, y: Tensor) -> Tensor:
    floors = call.op == "floor_divide"
    if x.dtype in FLOATS:
        return W("Floor", W("Div", x, y)) if floors else W("Div", x, y)
    y, sign = _without_overflow(W, x, y)
    quotient = W("Div", x, y)
    if floors and x.dtype in SIGNED:
        rest = W("Sub", x, W("Mul", quotient, y))
        rounded_up = W("And", W.cast(rest, "bool"), W("Xor", W("Less", rest, 0), W("Less", y, 0)))
        quotient = W("Sub", quotient, W.cast(rounded_up, x.dtype))
    return W("Mul", quotient, sign) if sign else quotient


def _remainder(W: Writer, call: OpCall, x: Tensor, y: Tensor) -> Tensor:
    floors = call.op == "floor_mod"
    if x.dtype in FLOATS:
        return W("Sub", x, W("Mul", W("Floor", W("Div", x, y)), y)) if floors else W("Mod", x, y, fmod=1)
    y, _ = _without_overflow(W, x, y)
    if floors or x.dtype in UNSIGNED:
        return W("Mod", x, y, fmod=0)
    return W("Mod", x, y, fmod=1) if W.opset >= _SIGNED_BITS else W("Sub", x, W("Mul", W("Div", x, y), y))


def _shift(W: Writer, call: OpCall, x: Tensor, y: Tensor) -> Tensor:
    direction, dtype = call.op.removesuffix("_shift").upper(), x.dtype

    def shifted(bits: Tensor) -> Tensor:
        unsigned = dtype if dtype in UNSIGNED or W.opset >= _SIGNED_BITS else f"u{dtype}"
        return W.cast(W("BitShift", W.cast(bits, unsigned), W.cast(y, unsigned), direction=direction), dtype)

    if dtype in UNSIGNED or direction == "LEFT" or W.opset >= _SIGNED_BITS:
        return shifted(x)
    # The bits of a negative number are flipped before and after, to shift ones in.
    negative = W.cast(W("Less", x, 0), dtype)
    sign = W("Sub", 1, W("Add", negative, negative))
    return W("Sub", W("Mul", shifted(W("Mul", W("Add", x, negative), sign)), sign), negative)


def _bitwise(name: str) -> Spelling:
    def write(W: Writer, call: OpCall, x: Tensor, *others: Tensor) -> Tensor:
        if name == "Not" and x.dtype != "bool" and not W.has("BitwiseNot"):
            return W("Sub", -1 if x.dtype in SIGNED else INTEGER_RANGE[x.dtype][1], x)
        return W(name if x.dtype == "bool" else f"Bitwise{name}", x, *others)

    return Spelling(write, theirs=f"Bitwise{name}")


def _cast(W: Writer, x: Tensor, like: Tensor, probability: float) -> Tensor:
    # ONNX leaves a float out of range undefined, and with these dtypes that would be most runs.
    if x.dtype in FLOATS and like.dtype in UNSIGNED and W.chance("saturated", 0.8):
        x = W("Max", x, 0)
    if x.dtype in FLOATS and like.dtype in ("int8", "uint8") and W.chance("saturated", 0.8):
        low, high = INTEGER_RANGE[like.dtype]
        x = W("Min", W("Max", x, low) if low else x, high)
    if W.has("CastLike") and W.chance("CastLike", probability):
        return W("CastLike", x, like)
    return W.cast(x, like.dtype, always=True)


def _power(W: Writer, call: OpCall, x: Tensor, y: Tensor) -> Tensor:
    whole = y.number is not None and abs(y.number) < 100 and y.number % 1 == 0
    return W("Pow", x, W.cast(y, "int64") if whole and W.opset >= 12 and W.chance("integer", 0.25) else y)


def reciprocal(W: Writer, x: Tensor) -> Tensor:
    return W("Div", 1, x) if W.chance("divided", 0.4) else W("Reciprocal", x)


ELEMENTWISE: dict[str, Spelling] = {
    **{ours: direct(theirs) for ours, theirs in _SAME.items()},
    **{f"bitwise_{name.lower()}": _bitwise(name) for name in ("And", "Or", "Xor", "Not")},
    **dict.fromkeys(("divide", "floor_divide"), Spelling(_quotient, theirs="Div")),
    **dict.fromkeys(("mod", "floor_mod"), Spelling(_remainder, theirs="Mod")),
    **dict.fromkeys(("left_shift", "right_shift"), Spelling(_shift, theirs="BitShift")),
    "add": Spelling(
        lambda W, c, x, y: W("Sum" if W.may("Sum", x.dtype, 0.1) else "Add", x, y), theirs="Add Sum"
    ),
    "cast": Spelling(lambda W, c, x: _cast(W, x, W.constant(0, c.attrs["dtype"]), 0.1), theirs="Cast"),
    "cast_like": Spelling(lambda W, c, x, like: _cast(W, x, like, 0.8), theirs="CastLike"),
    "ceil": _rounding(lambda W, x: W("Ceil", x), "Ceil"),
    "clip": Spelling(_clip, theirs="Clip"),
    "copy": Spelling(lambda W, c, x: copied(W, x), theirs="Identity"),
    "floor": _rounding(lambda W, x: W("Floor", x), "Floor"),
    "greater_equal": _or_equal("Greater"),
    "isfinite": _test(lambda W, x: W("Not", W("Or", W("IsNaN", x), W("IsInf", x))), True),
    "isinf": _test(lambda W, x: W("IsInf", x), False, "IsInf"),
    "isnan": _test(lambda W, x: W("IsNaN", x), False, "IsNaN"),
    "less_equal": _or_equal("Less"),
    "log2": Spelling(lambda W, c, x: W("Div", W("Log", x), math.log(2))),
    "maximum": _extreme("Max", "Or", "min"),
    "minimum": _extreme("Min", "And", "max"),
    "negative": Spelling(lambda W, c, x: _negated(W, x), theirs="Neg"),
    "nn.leaky_relu": Spelling(_leaky_relu, theirs="LeakyRelu PRelu"),
    "nn.relu": Spelling(_relu, theirs="Relu"),
    "not_equal": Spelling(lambda W, c, x, y: W("Not", W("Equal", x, y))),
    "power": Spelling(_power, theirs="Pow"),
    "round": _rounding(_rounded_away, ""),
    "rsqrt": Spelling(lambda W, c, x: reciprocal(W, W("Sqrt", x)), theirs="Reciprocal"),
    "trunc": _rounding(lambda W, x: W("Mul", W("Sign", x), W("Floor", W("Abs", x))), ""),
    "where": Spelling(lambda W, c, test, x, y: W("Where", W.cast(test, "bool"), x, y), theirs="Where"),
}
