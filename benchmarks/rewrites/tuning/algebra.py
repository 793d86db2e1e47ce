"""Rewrites of arithmetic, each wrong for one dtype, attribute, operand order or second user."""

import sys
from pathlib import Path

import numpy as np

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    dtype,
    floating,
    integer,
    is_op,
    number,
    reduced,
    shape,
    wrong,
)


@wrong(
    "nested",
    "cast",
    Witness(
        "x: int8[2]",
        'cast(cast(%x, dtype="uint16"), dtype="int32") + cast(cast(%x, dtype="int16"), dtype="int32")',
        x=[-1, 2],
    ),
)
def skip_widening_cast(e, g, bug):
    """Drops a widening cast before another cast. Bug: a wider unsigned type does not hold negatives."""
    if (inner := g.producer(e.args[0], "cast")) and integer(inner) and integer(x := inner.args[0]):
        source, middle = np.iinfo(dtype(x)), np.iinfo(dtype(inner))
        if middle.bits > source.bits and (bug or middle.min <= source.min):
            return again(e, x)


@wrong(
    "tidy",
    "clip",
    Witness(
        "x: float32[4]",
        "(clip(clip(%x, a_min=2f, a_max=3f), a_min=0f, a_max=1f), clip(clip(%x, a_min=0f, a_max=6f), "
        "a_min=1f, a_max=8f))",
    ),
)
def merge_clips(e, g, bug):
    """Intersects the ranges of two clips. Bug: they may not meet."""
    if not (inner := g.producer(e.args[0], "clip")):
        return None
    a, b, c, d = bounds = [each.attrs[key] for each in (inner, e) for key in ("a_min", "a_max")]
    if any(v == 0 and np.signbit(v) for v in bounds) or not (a <= b and c <= d):
        return None
    if integer(e) and not (np.iinfo(dtype(e)).min <= min(bounds) and max(bounds) <= np.iinfo(dtype(e)).max):
        return None
    if bug or max(a, c) <= min(b, d):
        return again(e, inner.args[0], a_min=max(a, c), a_max=min(b, d))


@wrong("tidy", "add subtract", Witness("x: int32[3]", "5 - (2 - %x)"))
def gather_constants(e, g, bug):
    """Adds up the constants of two integer sums. Bug: c - (d - x) keeps x negated."""

    def parts(step):
        left, right = step.args
        minus = step.op == "subtract"
        if isinstance(g.source(right), ir.Constant):
            return left, False, call("negative", right) if minus else right
        return (right, minus, left) if isinstance(g.source(left), ir.Constant) else None

    if not (integer(e) and (outer := parts(e))):
        return None
    if (step := g.producer(outer[0], "add", "subtract")) and (inner := parts(step)):
        offset = call("subtract" if outer[1] else "add", outer[2], inner[2])
        negated = (outer[1] or inner[1]) if bug else outer[1] != inner[1]
        return call("subtract" if negated else "add", offset, inner[0])


@wrong(
    "nested",
    "max min",
    Witness("x: int8[3], f: float32[3]", "(max(negative(%x)), max(negative(%f)))", x=[-128, 1, 2]),
)
def hoist_negation(e, g, bug):
    """max(-x) is -min(x). Bug: the least signed integer is its own negation."""
    inner = g.producer(e.args[0], "negative")
    if inner and (floating(e) or (bug and dtype(e).startswith("int"))):
        return call("negative", call("min" if e.op == "max" else "max", inner.args[0], **e.attrs))


@wrong(
    "lets", "argmax argmin", Witness("x: int32[4]", "argmax(reverse(%x, axis=0), axis=[0])", x=[1, 5, 5, 2])
)
def position_in_reversed(e, g, bug):
    """Finds a position in the unreversed tensor. Bug: the first of a tie becomes the last."""
    if (inner := g.producer(e.args[0], "reverse")) and reduced(e) == [axis := axis_of(inner)]:
        last = e.attrs["select_last_index"]
        found = again(e, inner.args[0], select_last_index=last if bug else not last)
        return call("subtract", number(shape(inner)[axis] - 1, e), found)


@wrong(
    "lets",
    "negative",
    Witness("x: int32[3], y: int32[3]", "let %d = %x - %y; (negative(%d), %d, negative(%y - %x))"),
)
def swap_negated_difference(e, g, bug):
    """Swaps a subtraction in place of its negation. Bug: counts only operators as its other users."""
    if integer(e) and is_op(inner := g.values.get(e.args[0]), "subtract"):
        users = [each for each in g.users(e.args[0]) if not bug or isinstance(each, ir.OpCall)]
        if len(users) == 1:
            return g.redefine(e.args[0], call("subtract", *inner.args[::-1]))
