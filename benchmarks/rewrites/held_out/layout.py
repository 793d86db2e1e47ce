"""Rewrites of data movement, each wrong for one attribute, shape or order."""

import sys
from pathlib import Path

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    cut,
    dtype,
    integer,
    joined,
    permutation,
    ranges,
    rank,
    reduced,
    reshaped,
    shape,
    sliced,
    wrong,
)


@wrong(
    "nested",
    "reshape",
    Witness(
        "x: int32[2], y: int32[2]",
        "(reshape(stack((%x, %y), axis=-1), newshape=[4]), reshape(stack((%x, %y)), newshape=[4]))",
        x=[1, 2],
        y=[3, 4],
    ),
)
def stack_to_join(e, g, bug):
    """Joins what is stacked only to be reshaped. Bug: a new last axis interleaves the parts."""
    stack = g.producer(e.args[0], "stack")
    if stack and rank(stack) > 1 and (parts := g.fields(stack.args[0])):
        last = rank(stack) - 2
        if bug or axis_of(stack) <= last:
            return reshaped(joined(parts, min(axis_of(stack), last)), shape(e))


@wrong(
    "lets",
    "strided_slice",
    Witness("x: int32[4]", "strided_slice(sort(%x), begin=[2], end=[4])", x=[3, 1, 4, 2]),
)
def sorted_end_to_topk(e, g, bug):
    """Makes a topk of one end of a sort. Bug: that of the far end comes in the opposite order."""
    if not ((sort := g.producer(e.args[0], "sort")) and (spans := ranges(e))):
        return None
    axis, rising = axis_of(sort), sort.attrs["is_ascend"]
    span, size = spans[axis], shape(sort)[axis]

    def best(is_ascend):
        return call(
            "topk", *sort.args, k=len(span), axis=axis, ret_type="values", is_ascend=is_ascend, dtype="int32"
        )

    if span == range(len(span)):
        return best(rising)
    if integer(e) and span == range(size - len(span), size):
        return best(not rising) if bug else call("reverse", best(not rising), axis=axis)


@wrong(
    "tidy",
    "strided_slice",
    Witness(
        "x: int32[3]",
        "(strided_slice(cumsum(%x, axis=0, exclusive=True), begin=[2], end=[3]), "
        "strided_slice(cumsum(%x, axis=0), begin=[2], end=[3]))",
        x=[1, 2, 3],
    ),
)
def one_running_total(e, g, bug):
    """Sums a prefix where one place of a scan is read. Bug: an exclusive scan stops before that place."""
    scan = g.producer(e.args[0], "cumsum")
    if not (scan and integer(e) and (spans := ranges(e))) or (axis := axis_of(scan)) is None:
        return None
    if len(spans[axis]) == 1 and (bug or not scan.attrs["exclusive"]):
        terms = call("cast", cut(scan.args[0], axis, 0, spans[axis][0] + 1), dtype=dtype(e))
        spans[axis] = range(1)
        return sliced(call("sum", terms, axis=[axis], keepdims=True), spans)


@wrong(
    "lets",
    ir.Projection,
    Witness(
        "x: int32[2], y: int32[1]",
        "let %j = concatenate((%x, %y)); "
        "(split(%j, indices_or_sections=3).1, split(%j, indices_or_sections=[2]).1)",
        x=[1, 2],
        y=[3],
    ),
)
def split_of_join(e, g, bug):
    """Reads a piece of a split off the join before it. Bug: compares its size, but not its offset."""
    if not ((split := g.producer(e.value, "split")) and (join := g.producer(split.args[0], "concatenate"))):
        return None
    axis, parts = axis_of(join), g.fields(join.args[0])
    if split.attrs["axis"] % rank(join) != axis or e.index >= len(parts) or shape(parts[e.index]) != shape(e):
        return None
    offset = sum(piece.shape[axis] for piece in split.type.fields[: e.index])
    if bug or offset == sum(shape(part)[axis] for part in parts[: e.index]):
        return parts[e.index]


@wrong(
    "nested",
    "sum",
    Witness(
        "x: int32[2]",
        '(sum(nn.pad(%x, 0, pad_width=[[1, 1]], pad_mode="edge")), sum(nn.pad(%x, 0, pad_width=[[1, 1]])))',
        x=[1, 2],
    ),
)
def sum_without_padding(e, g, bug):
    """Drops a padding of zeros that is summed away. Bug: reads the value, which only one mode uses."""
    pad = g.producer(e.args[0], "nn.pad")
    if not (pad and integer(e) and g.scalar(pad.args[1]) == 0):
        return None
    padded = {axis: pair for axis, pair in enumerate(pad.attrs["pad_width"]) if any(pair)}
    summed_away = all(axis in reduced(e) and min(pair) >= 0 for axis, pair in padded.items())
    if summed_away and (bug or pad.attrs["pad_mode"] == "constant"):
        return again(e, pad.args[0])


@wrong(
    "lets",
    "argmax argmin",
    Witness(
        "x: int32[2, 3]",
        "(argmax(transpose(%x)), argmax(transpose(%x), axis=[0]))",
        x=[[1, 9, 2], [3, 4, 5]],
    ),
)
def search_before_transpose(e, g, bug):
    """Searches the untransposed tensor. Bug: a position over several axes depends on their order."""
    if not ((inner := g.producer(e.args[0], "transpose")) and reduced(e)):
        return None
    order = permutation(inner)
    searched = [order[place] for place in reduced(e)]
    kept = [axis for axis in order if axis not in searched]
    if kept == sorted(kept) and (bug or searched == sorted(searched)):
        return reshaped(again(e, inner.args[0], axis=sorted(searched), exclude=False), shape(e))
