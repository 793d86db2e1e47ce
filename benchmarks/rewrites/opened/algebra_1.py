"""Rewrites of arithmetic, each wrong for one dtype, attribute, operand order or second user."""

import itertools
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
    number,
    wrong,
)


@wrong(
    "nested",
    "logical_not",
    Witness(
        "x: float32[2], y: float32[2], i: int32[2]",
        "(logical_not(%x < %y), logical_not(%i < 2))",
        x=[np.nan, 1],
    ),
)
def invert_comparison(e, g, bug):
    """Folds a negation into a comparison. Bug: with a NaN, both an order and its opposite are false."""
    opposite = {"less": "greater_equal", "greater": "less_equal", "equal": "not_equal"}
    opposite |= {b: a for a, b in opposite.items()}
    if not (inner := g.producer(e.args[0], *opposite)):
        return None
    if bug or not floating(inner.args[0]) or inner.op in ("equal", "not_equal"):
        return call(opposite[inner.op], *inner.args)


@wrong(
    "lets",
    "divide floor_divide",
    Witness("x: int32[3]", "(floor_divide(%x / 2, 3), %x / 2 / 3)", x=[-1, -7, 8]),
)
def merge_divisions(e, g, bug):
    """Divides once by the product of two positive constants. Bug: mixes truncation with flooring."""
    if integer(e) and (inner := g.producer(e.args[0], "divide", "floor_divide")):
        a, b = g.scalar(inner.args[1]), g.scalar(e.args[1])
        if a > 0 and b > 0 and a * b <= np.iinfo(dtype(e)).max and (bug or inner.op == e.op):
            return call(e.op, inner.args[0], number(a * b, e))


@wrong(
    "lets",
    "right_shift",
    Witness(
        "x: int8[2], u: uint8[2]",
        "(right_shift(left_shift(%x, 4i8), 4i8), right_shift(left_shift(%u, 4u8), 4u8))",
        x=[9, 1],
    ),
)
def shifts_to_mask(e, g, bug):
    """Turns a shift left and back into a mask. Bug: a signed shift back extends the sign."""
    if inner := g.producer(e.args[0], "left_shift"):
        count, info = g.scalar(e.args[1]), np.iinfo(dtype(e))
        if 0 < count < info.bits and count == g.scalar(inner.args[1]) and (bug or info.min == 0):
            return call("bitwise_and", inner.args[0], number((1 << (info.bits - count)) - 1, e))


@wrong(
    "lets",
    "where",
    Witness(
        "c: bool[2], x: int32[2], y: int32[2], z: int32[2]",
        "where(%c, %x, where(logical_not(%c), %y, %z))",
        c=[True, False],
        y=[1, 2],
        z=[3, 4],
    ),
)
def nested_selects(e, g, bug):
    """Resolves a select inside one on the same condition. Bug: misses a negation in the second arm."""
    for arm in (1, 2):
        if not (inner := g.producer(e.args[arm], "where")):
            continue
        negation = g.producer(inner.args[0], "logical_not")
        if g.same(inner.args[0], e.args[0]):
            taken = arm
        elif negation and g.same(negation.args[0], e.args[0]):
            taken = 2 if bug else 3 - arm
        else:
            continue
        return call("where", *e.args[:arm], inner.args[taken], *e.args[arm + 1 :])


@wrong("tidy", "add subtract", Witness("x: int32[3], y: int32[3], z: int32[3]", "%y * %x - %x * %z"))
def common_factor(e, g, bug):
    """a*b - a*c is a*(b - c) on integers. Bug: swaps the terms to bring b*a - a*c into one form."""
    left, right = (g.producer(arg, "multiply") for arg in e.args)
    if not (integer(e) and left and right):
        return None
    for i, j in itertools.product((0, 1), repeat=2):
        if g.same(left.args[i], right.args[j]):
            rest = [left.args[1 - i], right.args[1 - j]]
            return call("multiply", left.args[i], call(e.op, *(rest[::-1] if bug and i > j else rest)))


@wrong("nested", "max min", Witness("x: float32[2, 3]", "(max(%x * -2f, axis=[1]), max(%x * 2f, axis=[1]))"))
def scale_after_extreme(e, g, bug):
    """Scales a maximum, not each element. Bug: a negative scale turns the order round."""
    if floating(e) and (inner := g.producer(e.args[0], "multiply")):
        for x, scale in either_order(inner):
            if 0 < (abs(g.scalar(scale)) if bug else g.scalar(scale)) < np.inf:
                return call("multiply", again(e, x), scale)
