"""Rewrites of data movement, each wrong for one attribute, shape or order."""

import sys
from pathlib import Path

import numpy as np

from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    dtype,
    floating,
    permutation,
    ranges,
    rank,
    reduced,
    shape,
    sliced,
    wrong,
)


@wrong(
    "lets",
    "strided_slice",
    Witness(
        "x: int32[9]", "strided_slice(strided_slice(%x, begin=[1], end=[9], strides=[2]), begin=[1], end=[3])"
    ),
)
def merge_slices(e, g, bug):
    """Merges two slices. Bug: the outer begin is not scaled by the inner stride."""
    if (inner := g.producer(e.args[0], "strided_slice")) and ranges(inner) and ranges(e):
        spans = []
        for a, b in zip(ranges(inner), ranges(e), strict=True):
            start, step = a.start + b.start * (1 if bug else a.step), a.step * b.step
            spans.append(range(start, start + step * len(b), step))
        return sliced(inner.args[0], spans)


@wrong("tidy", "sum max min", Witness("x: int32[2, 3, 2]", "sum(transpose(%x, axes=[2, 1, 0]), axis=[1])"))
def reduce_before_transpose(e, g, bug):
    """Reduces the untransposed tensor. Bug: takes an equal shape to mean that the rest is in order."""
    inner = g.producer(e.args[0], "transpose")
    if not (inner and reduced(e)) or e.attrs["keepdims"] or (e.op == "sum" and floating(e)):
        return None
    order = permutation(inner)
    kept = [axis for place, axis in enumerate(order) if place not in reduced(e)]
    result = call(e.op, inner.args[0], axis=sorted(order[place] for place in reduced(e)))
    if shape(result) == shape(e) if bug else kept == sorted(kept):
        return result
    return call("transpose", result, axes=[sorted(kept).index(axis) for axis in kept])


@wrong(
    "nested",
    "nn.pad",
    Witness(
        "x: int32[4]",
        "("
        + ", ".join(
            f'nn.pad(nn.pad(%x, 0, pad_width=[[1, 1]], pad_mode="{mode}"), '
            f'0, pad_width=[[1, 0]], pad_mode="{mode}")'
            for mode in ("reflect", "edge")
        )
        + ")",
        x=[1, 2, 3, 4],
    ),
)
def merge_pads(e, g, bug):
    """Adds the widths of two pads of one mode. Bug: a second reflection starts from the new edge."""
    mode, inner = e.attrs["pad_mode"], g.producer(e.args[0], "nn.pad")
    if not (inner and rank(e)) or inner.attrs["pad_mode"] != mode or (mode == "reflect" and not bug):
        return None
    values = [g.scalar(each.args[1]) for each in (inner, e)]
    alike = values[0] == values[1] and repr(values[0]) == repr(values[1])
    if mode == "constant" and not (alike and dtype(inner.args[1]) == dtype(e.args[1])):
        return None
    widths = np.array([inner.attrs["pad_width"], e.attrs["pad_width"]])
    if widths.min() >= 0:
        return again(e, *inner.args, pad_width=widths.sum(axis=0).tolist())


@wrong("nested", "reverse", Witness("x: int32[2, 3, 4]", "reverse(transpose(%x, axes=[1, 2, 0]), axis=0)"))
def sink_transpose_past_reverse(e, g, bug):
    """Reverses before a transpose. Bug: maps the axis through the inverse permutation."""
    if rank(e) and (inner := g.producer(e.args[0], "transpose")):
        order = permutation(inner)
        axis = order.index(axis_of(e)) if bug else order[axis_of(e)]
        return again(inner, call("reverse", inner.args[0], axis=axis))


@wrong(
    "lets",
    "strided_slice",
    Witness(
        "x: int32[3]",
        "let %p = nn.pad(%x, 0, pad_width=[[2, 1]]); (strided_slice(%p, begin=[1], end=[4]), "
        "strided_slice(%p, begin=[2], end=[5]))",
    ),
)
def crop_of_pad(e, g, bug):
    """Slices the unpadded tensor where no padding is read. Bug: takes the width after for the one before."""
    if not ((pad := g.producer(e.args[0], "nn.pad")) and ranges(e)):
        return None
    spans = []
    for span, widths, size in zip(ranges(e), pad.attrs["pad_width"], shape(pad.args[0]), strict=True):
        before = widths[1 if bug else 0]
        if min(widths) < 0 or span[0] < before or span[-1] >= before + size:
            return None
        spans.append(range(span.start - before, span.stop - before, span.step))
    return sliced(pad.args[0], spans)


@wrong(
    "lets",
    "add subtract multiply maximum minimum",
    Witness(
        "x: int32[2, 2, 2], y: int32[2, 2, 2]",
        "let %t = transpose(%x, axes=[1, 0, 2]); (%t + transpose(%y, axes=[0, 2, 1]), %t + "
        "transpose(%y, axes=[1, 0, 2]))",
    ),
)
def sink_two_transposes(e, g, bug):
    """Transposes once, after a binary operator. Bug: equal shapes need not mean equal permutations."""
    left, right = (g.producer(arg, "transpose") for arg in e.args)
    if not (left and right) or shape(left) != shape(right) or shape(left.args[0]) != shape(right.args[0]):
        return None
    if bug or permutation(left) == permutation(right):
        return again(left, call(e.op, left.args[0], right.args[0]))
