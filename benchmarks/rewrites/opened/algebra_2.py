"""Rewrites of arithmetic, each wrong for one dtype, attribute, operand order or second user."""

import math
import sys
from pathlib import Path

import numpy as np

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    dtype,
    floating,
    integer,
    is_op,
    number,
    rank,
    reduced,
    shape,
    wrong,
)


@wrong(
    "lets",
    "equal not_equal less less_equal greater greater_equal",
    Witness("x: uint8[3]", "(%x - 3u8 < 5u8, %x + 3u8 == 5u8)", x=[1, 2, 9]),
)
def offset_into_bound(e, g, bug):
    """Moves a constant to the other side of a comparison. Bug: an order does not survive wrapping."""
    if not ((inner := g.producer(e.args[0], "add", "subtract")) and integer(inner)):
        return None
    offset, bound, info = g.scalar(inner.args[1]), g.scalar(e.args[1]), np.iinfo(dtype(inner))
    moved = bound - offset if inner.op == "add" else bound + offset
    if info.min <= moved <= info.max and (bug or e.op in ("equal", "not_equal")):
        return call(e.op, inner.args[0], number(moved, inner))


@wrong(
    "lets",
    "where",
    Witness(
        "x: float32[2], y: float32[2], i: int32[2], j: int32[2]",
        "(where(%x < %y, %x, %y), where(%i < %j, %j, %i))",
        x=[np.nan, 1],
    ),
)
def select_to_extreme(e, g, bug):
    """Makes a minimum or maximum of a select. Bug: a select can drop a NaN, and takes the zeros as one."""
    test = g.producer(e.args[0], "less", "less_equal", "greater", "greater_equal")
    if not test or (floating(e) and not bug):
        return None
    lesser, greater = test.args if test.op.startswith("less") else test.args[::-1]
    for name, arms in (("minimum", (lesser, greater)), ("maximum", (greater, lesser))):
        if all(map(g.same, arms, e.args[1:])):
            return call(name, *arms)


@wrong(
    "nested",
    "left_shift right_shift",
    Witness("x: uint8[2]", "right_shift(right_shift(%x, 5u8), 4u8)", x=[200, 3]),
)
def merge_shifts(e, g, bug):
    """Adds the counts of two shifts. Bug: caps them below the width, as only a signed right shift may."""
    if inner := g.producer(e.args[0], e.op):
        a, b, bits = g.scalar(inner.args[1]), g.scalar(e.args[1]), np.iinfo(dtype(e)).bits
        if 0 <= a < bits and 0 <= b < bits:
            return call(e.op, inner.args[0], number(min(a + b, bits - 1 if bug else bits), e))


@wrong("tidy", "abs", Witness("x: int8[2]", "(abs(%x * %x), abs(nn.relu(%x)))", x=[12, -3]))
def drop_needless_abs(e, g, bug):
    """Drops the abs of what cannot be negative. Bug: the square of an integer may wrap."""
    x = e.args[0]
    square = g.producer(x, "multiply")
    if g.producer(x, "abs", "nn.relu") or (square and g.same(*square.args) and (bug or floating(x))):
        return x


@wrong("nested", "sum", Witness("x: int32[2, 3]", "sum(%x + 5, axis=[0], exclude=True)"))
def offset_after_sum(e, g, bug):
    """Adds a constant once, after an integer sum. Bug: counts the listed axes even with `exclude`."""
    if not (integer(e) and reduced(e) and (inner := g.producer(e.args[0], "add", "subtract"))):
        return None
    x, offset = inner.args
    if rank(offset) == 0:
        axes = reduced(again(e, x, exclude=False) if bug else e)
        count = ir.Constant(ir.array(math.prod(shape(x)[axis] for axis in axes), "int64"))
        return call(inner.op, again(e, x), call("multiply", offset, call("cast", count, dtype=dtype(e))))


@wrong(
    "lets",
    "nn.relu",
    Witness(
        "x: float32[2], y: float32[2]",
        "let %c = clip(%x, a_min=-2f, a_max=6f); (nn.relu(%c), nn.relu(%c * %y), "
        "nn.relu(clip(%y, a_min=-1f, a_max=1f)))",
        x=[-1, 3],
        y=[-2, 1],
    ),
)
def relu_into_clip(e, g, bug):
    """Raises a clip's lower bound in place of a ReLU. Bug: the clip may have another user."""
    if not (
        is_op(clip := g.values.get(e.args[0]), "clip")
        and -128 <= clip.attrs["a_min"] < 0 < clip.attrs["a_max"]
    ):
        return None
    if not dtype(e).startswith("u") and (bug or len(g.users(e.args[0])) == 1):
        return g.redefine(e.args[0], again(clip, *clip.args, a_min=0.0))
