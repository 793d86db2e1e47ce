"""Rewrites of data movement, each wrong for one attribute, shape or order."""

import math
import sys
from pathlib import Path

from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    dtype,
    floating,
    ranges,
    rank,
    reshaped,
    shape,
    sliced,
    wrong,
)


@wrong(
    "lets",
    "take",
    Witness(
        "x: int32[4], i: int32[3], j: int32[2]",
        'take(take(%x, %i, axis=0, mode="wrap"), %j, axis=0, mode="clip")',
        x=[1, 2, 3, 4],
        i=[-1, 5, 0],
        j=[0, 1],
    ),
)
def compose_takes(e, g, bug):
    """Looks up the indices, and then the data once. Bug: both lookups get the outer mode."""
    if not (inner := g.producer(e.args[0], "take")) or rank(inner.args[1]) != 1:
        return None
    x, both = inner.args[0], (inner, e)
    if not rank(x) or any(
        t.attrs["batch_dims"] or t.attrs["mode"] == "fast" or t.attrs["axis"] is None for t in both
    ):
        return None
    if inner.attrs["axis"] % rank(x) == e.attrs["axis"] % rank(x):
        return again(e if bug else inner, x, again(e, inner.args[1], e.args[1], axis=0))


@wrong(
    "lets",
    "strided_slice",
    Witness("x: int32[6]", "strided_slice(reverse(%x, axis=0), begin=[0], end=[6], strides=[2])", x=range(6)),
)
def slice_before_reverse(e, g, bug):
    """Slices first, to reverse less. Bug: mirrors the end, which a stride may stop short of."""
    if (inner := g.producer(e.args[0], "reverse")) and (spans := ranges(e)):
        axis = axis_of(inner)
        span, size = spans[axis], shape(inner)[axis]
        start = size - (span.stop if bug else span[-1] + 1)
        spans[axis] = range(start, start + len(span) * span.step, span.step)
        return again(inner, sliced(inner.args[0], spans))


@wrong(
    "nested", "clip", Witness("x: float32[3]", "clip(nn.pad(%x, 0f, pad_width=[[1, 1]]), a_min=1f, a_max=6f)")
)
def clip_before_pad(e, g, bug):
    """Clips before padding. Bug: takes a padding of zeros to lie within any bounds."""
    if pad := g.producer(e.args[0], "nn.pad"):
        x, value = pad.args
        if not (bug and g.scalar(value) == 0):
            value = again(e, call("cast", value, dtype=dtype(e)))
        return again(pad, again(e, x), value)


@wrong(
    "tidy",
    "sort argsort reverse cumsum",
    Witness(
        "x: int32[2, 3]",
        "(reverse(reshape(%x, newshape=[3, 2]), axis=0), reverse(reshape(%x, newshape=[2, 1, 3]), axis=2))",
        x=[[1, 2, 3], [4, 5, 6]],
    ),
)
def sink_reshape_past_lanes(e, g, bug):
    """Works along an axis that a reshape keeps. Bug: an axis of the same size may have another stride."""
    inner, axis = g.producer(e.args[0], "reshape"), axis_of(e)
    if not inner or axis is None or (e.op == "cumsum" and floating(e)):
        return None
    x = inner.args[0]
    for place, size in enumerate(shape(x)):
        if size == shape(e)[axis] and (bug or math.prod(shape(x)[place:]) == math.prod(shape(e)[axis:])):
            return reshaped(again(e, x, axis=place), shape(e))


@wrong(
    "nested",
    "add subtract multiply maximum minimum",
    Witness(
        "x: int32[2, 2], v: int32[2]",
        "(%x + expand_dims(%v, axis=1), %x + expand_dims(%v, axis=0))",
        v=[1, 5],
    ),
)
def implicit_unit_axes(e, g, bug):
    """Leaves new axes of size 1 to broadcasting. Bug: broadcasting adds them only at the front."""
    for side, arg in enumerate(e.args):
        if inner := g.producer(arg, "expand_dims"):
            x = inner.args[0]
            if bug or shape(inner) == (1,) * (rank(inner) - rank(x)) + shape(x):
                return call(e.op, *e.args[:side], x, *e.args[side + 1 :])


@wrong(
    "lets",
    "concatenate",
    Witness(
        "x: int32[4, 3]",
        "let %a = strided_slice(%x, begin=[0, 0], end=[2, 2]); "
        "(concatenate((%a, strided_slice(%x, begin=[2, 1], "
        "end=[4, 3]))), concatenate((%a, strided_slice(%x, begin=[2, 0], end=[3, 2]))))",
    ),
)
def join_adjacent_slices(e, g, bug):
    """Makes one slice of slices that meet. Bug: on the other axes they may start elsewhere."""
    parts = [g.producer(field, "strided_slice") for field in g.fields(e.args[0])]
    if len(parts) < 2 or not all(p and ranges(p) and g.same(p.args[0], parts[0].args[0]) for p in parts):
        return None
    axis, spans = axis_of(e), ranges(parts[0])
    read = [index for part in parts for index in ranges(part)[axis]]
    spans[axis] = range(read[0], read[-1] + 1, spans[axis].step)
    alike = all(span == spans[i] for part in parts for i, span in enumerate(ranges(part)) if i != axis)
    if list(spans[axis]) == read and (bug or alike):
        return sliced(parts[0].args[0], spans)
