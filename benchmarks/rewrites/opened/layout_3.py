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
    filled,
    joined,
    number,
    ranges,
    rank,
    reshaped,
    shape,
    sliced,
    wrong,
)


@wrong(
    "lets",
    "reshape",
    Witness(
        "x: int32[2, 2], y: int32[2, 2]",
        "(reshape(concatenate((%x, %y), axis=1), "
        "newshape=[-1]), reshape(concatenate((%x, %y)), newshape=[-1]))",
    ),
)
def flatten_each_part(e, g, bug):
    """Reshapes the parts of a join to rows. Bug: parts joined on an inner axis are interleaved."""
    join = g.producer(e.args[0], "concatenate")
    if not (join and rank(e) and (parts := g.fields(join.args[0])) and all(map(filled, parts))):
        return None
    outer = math.prod(shape(join)[: axis_of(join)])
    row = math.prod(shape(e)[1:])
    if any(math.prod(shape(part)) % row for part in parts) or not (outer == 1 or (bug and rank(e) == 1)):
        return None
    return joined([reshaped(part, (math.prod(shape(part)) // row, *shape(e)[1:])) for part in parts], 0)


@wrong(
    "nested",
    "reverse",
    Witness(
        "x: int32[2, 2]", "reverse(nn.pad(%x, 0, pad_width=[[0, 0], [1, 2]]), axis=1)", x=[[1, 2], [3, 4]]
    ),
)
def reverse_before_pad(e, g, bug):
    """Reverses before padding. Bug: the two widths of that axis should change places."""
    if not (rank(e) and (pad := g.producer(e.args[0], "nn.pad"))):
        return None
    widths = [list(pair) for pair in pad.attrs["pad_width"]]
    if min(map(min, widths)) < 0:
        return None
    if not bug:
        widths[axis_of(e)].reverse()
    return again(pad, again(e, pad.args[0]), pad.args[1], pad_width=widths)


@wrong(
    "lets",
    "gather",
    Witness(
        "x: int32[3], i: int32[2], u: int32[2], j: int32[1], v: int32[1]",
        "(gather(scatter_elements(%x, %i, %u), %i, axis=0), "
        "gather(scatter_elements(%x, %j, %v), %j, axis=0))",
        i=[1, 1],
        u=[5, 6],
        j=[2],
    ),
)
def read_back_updates(e, g, bug):
    """Reads what a scatter wrote off its updates. Bug: of a repeated index only the last write stays."""
    write = g.producer(e.args[0], "scatter_elements")
    if not (write and rank(e) and write.attrs["reduction"] == "update" and axis_of(write) == axis_of(e)):
        return None
    order = g.producer(e.args[1], "argsort")
    distinct = shape(e)[axis_of(e)] == 1 or (order and axis_of(order) == axis_of(e))
    if g.same(write.args[1], e.args[1]) and (bug or distinct):
        return write.args[2]


@wrong(
    "lets",
    "concatenate",
    Witness(
        "x: int32[3]",
        "(concatenate((strided_slice(%x, begin=[2], end=[3]), %x)), "
        "concatenate((%x, strided_slice(%x, begin=[2], end=[3]))))",
        x=[1, 2, 3],
    ),
)
def join_to_edge_pad(e, g, bug):
    """Makes an edge pad of a tensor joined to its own border. Bug: the far border makes it circular."""
    if len(parts := g.fields(e.args[0])) != 2:
        return None
    axis = axis_of(e)
    for side in (0, 1):
        border, x = g.producer(parts[side], "strided_slice"), parts[1 - side]
        if not (border and g.same(border.args[0], x) and (spans := ranges(border))):
            continue
        ends = ([0], [shape(x)[axis] - 1])
        if list(spans[axis]) in (ends if bug else [ends[side]]):
            widths = [[1 - side, side] if each == axis else [0, 0] for each in range(rank(x))]
            return call("nn.pad", x, number(0, x), pad_width=widths, pad_mode="edge")


@wrong(
    "nested",
    "strided_slice",
    Witness(
        "x: int32[5]",
        "(strided_slice(repeat(%x, repeats=2, axis=0), begin=[0], end=[10], strides=[3]), "
        "strided_slice(repeat(%x, repeats=2, axis=0), begin=[1], end=[10], strides=[2]))",
        x=range(5),
    ),
)
def subsample_of_repeat(e, g, bug):
    """Slices the tensor that was repeated. Bug: the stride may be no multiple of the count."""
    if not ((inner := g.producer(e.args[0], "repeat")) and rank(inner.args[0]) and (spans := ranges(e))):
        return None
    span, count = spans[axis_of(inner)], inner.attrs["repeats"]
    step, rest = divmod(span.step, count)
    if step and (bug or not rest):
        start = span.start // count
        spans[axis_of(inner)] = range(start, start + len(span) * step, step)
        return sliced(inner.args[0], spans)


@wrong(
    "tidy",
    "reshape",
    Witness(
        "x: int32[2, 1], v: int32[2]",
        "(reshape(broadcast_to(%x, shape=[2, 4]), newshape=[2, 2, 2]), "
        "reshape(broadcast_to(%v, shape=[4, 2]), newshape=[2, 2, 2]))",
        x=[[1], [2]],
    ),
)
def broadcast_to_final_shape(e, g, bug):
    """Broadcasts straight to a reshape's result. Bug: an axis that fits there may have another stride."""
    if not (inner := g.producer(e.args[0], "broadcast_to")):
        return None
    x = inner.args[0]
    kept = [axis - rank(x) for axis, size in enumerate(shape(x)) if size > 1]
    if bug or all(math.prod(shape(inner)[axis:]) == math.prod(shape(e)[axis:]) for axis in kept):
        return call("broadcast_to", x, shape=list(shape(e)))
