"""Rewrites of arithmetic, each wrong for one dtype, attribute, operand order or second user."""

import sys
from pathlib import Path

import numpy as np

from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    dtype,
    either_order,
    floating,
    integer,
    is_op,
    number,
    wrong,
)


def _exact(cast):
    """Whether a cast of integers keeps every value."""
    x = cast.args[0]
    if not integer(x) or dtype(cast) in ("bool", "bfloat16"):
        return False
    have = np.iinfo(dtype(x))
    if floating(cast):
        return have.bits <= np.finfo(dtype(cast)).nmant
    return np.iinfo(dtype(cast)).min <= have.min and have.max <= np.iinfo(dtype(cast)).max


@wrong(
    "lets", "subtract", Witness("x: int32[2]", "(%x - floor_divide(%x, 3) * 3, %x - 3 * (%x / 3))", x=[-4, 5])
)
def recognize_remainder(e, g, bug):
    """x - x / y * y is a remainder. Bug: that of a flooring division has the sign of y."""
    if not (integer(e) and (product := g.producer(e.args[1], "multiply"))):
        return None
    for value, y in either_order(product):
        quotient = g.producer(value, "divide", "floor_divide")
        if not (quotient and g.same(quotient.args[0], e.args[0])):
            continue
        if g.same(quotient.args[1], y) or g.scalar(quotient.args[1]) == g.scalar(y):
            return call("mod" if bug or quotient.op == "divide" else "floor_mod", e.args[0], y)


@wrong(
    "nested",
    "equal not_equal less less_equal greater greater_equal",
    Witness(
        "x: int32[1], y: int32[1]",
        '(cast(%x, dtype="float32") == cast(%y, dtype="float32"), '
        'cast(%x, dtype="int64") < cast(%y, dtype="int64"))',
        x=[2**24],
        y=[2**24 + 1],
    ),
)
def compare_before_casts(e, g, bug):
    """Compares two integers without their casts. Bug: a float of the same width rounds them."""
    a, b = (g.producer(arg, "cast") for arg in e.args)
    if not (a and b and integer(a.args[0]) and dtype(a.args[0]) == dtype(b.args[0])):
        return None
    roomy = floating(a) and int(dtype(a)[-2:]) >= np.iinfo(dtype(a.args[0])).bits
    if _exact(a) or (bug and roomy):
        return call(e.op, a.args[0], b.args[0])


@wrong(
    "lets",
    "argmax argmin",
    Witness(
        "x: int32[3]",
        '(argmax(nn.relu(%x), axis=[0]), argmax(cast(%x, dtype="int64"), axis=[0]))',
        x=[-3, -1, -2],
    ),
)
def search_before_monotone(e, g, bug):
    """Skips a rising function before a search. Bug: a ReLU makes ties where there were none."""
    inner = g.producer(e.args[0], "cast", "nn.relu")
    if inner and (_exact(inner) if inner.op == "cast" else bug or dtype(inner).startswith("u")):
        return again(e, inner.args[0])


@wrong(
    "nested",
    "cast",
    Witness(
        "x: int32[2], y: int32[2]",
        '(cast(maximum(%x, %y), dtype="int8"), cast(%x + %y, dtype="int8"))',
        x=[200, 1],
        y=[3, 2],
    ),
)
def narrow_arithmetic(e, g, bug):
    """Computes in the narrow type that the result is cast to. Bug: an extreme needs the high bits."""
    modular = ("add", "subtract", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor")
    inner = g.producer(e.args[0], *modular, *(("maximum", "minimum") if bug else ()))
    if inner and integer(inner) and integer(e) and np.iinfo(dtype(e)).bits < np.iinfo(dtype(inner)).bits:
        return call(inner.op, *(again(e, arg) for arg in inner.args))


@wrong(
    "tidy",
    "equal not_equal",
    Witness(
        "x: float32[2], y: float32[2], i: int32[2], j: int32[2]",
        "(%x - %y == 0f, %i - %j != 0)",
        x=[np.inf, 1],
        y=[np.inf, 2],
    ),
)
def compare_without_difference(e, g, bug):
    """Tests x == y in place of x - y == 0. Bug: two equal infinities differ by NaN."""
    for value, zero in either_order(e):
        inner = g.producer(value, "subtract")
        if inner and g.scalar(zero) == 0 and (bug or integer(inner)):
            return call(e.op, *inner.args)


@wrong(
    "lets",
    "multiply",
    Witness("x: int32[2], y: int32[2]", "let %a = %x * 2; (%a * 3, %a * %y, %y * 2 * 5)", x=[1, 2], y=[3, 4]),
)
def merge_scales_in_place(e, g, bug):
    """Folds a scale into the one before. Bug: lets that have other users, if all are products."""
    var = e.args[0]
    if not (integer(e) and is_op(inner := g.values.get(var), "multiply")):
        return None
    scale, info = g.scalar(inner.args[1]) * g.scalar(e.args[1]), np.iinfo(dtype(e))
    if not info.min <= scale <= info.max or var in g.edits or inner.args[0] in g.edits:
        return None
    if all(is_op(user, "multiply") for user in g.users(var)) if bug else len(g.users(var)) == 1:
        return g.redefine(var, call("multiply", inner.args[0], number(scale, e)))
