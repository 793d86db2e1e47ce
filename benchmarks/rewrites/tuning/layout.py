"""Rewrites of data movement, each wrong for one attribute, shape or order."""

import sys
from pathlib import Path

from ircheck import ir

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    integer,
    joined,
    permutation,
    ranges,
    rank,
    reshaped,
    shape,
    sliced,
    wrong,
)


@wrong(
    "lets",
    "concatenate",
    Witness(
        "x: int32[4]",
        "let %p = split(%x, indices_or_sections=2); (concatenate((%p.1, %p.0)), concatenate((%p.0, %p.1)))",
    ),
)
def rejoin_split(e, g, bug):
    """Cancels a split and the join of all its parts. Bug: does not check their order."""
    parts = [g.source(field) for field in g.fields(e.args[0])]
    if not parts or not all(isinstance(p, ir.Projection) and g.same(p.value, parts[0].value) for p in parts):
        return None
    if (split := g.producer(parts[0].value, "split")) and split.attrs["axis"] % rank(e) == axis_of(e):
        order = [part.index for part in parts]
        if (sorted(order) if bug else order) == list(range(len(split.type.fields))):
            return split.args[0]


@wrong("tidy", "take", Witness("x: int32[2], y: int32[2]", "take(stack((%x, %y)), -1, axis=0)"))
def take_from_stack(e, g, bug):
    """Picks a stacked tensor by a constant index. Bug: -1 is the last only in "wrap" mode."""
    stack, index = g.producer(e.args[0], "stack"), g.scalar(e.args[1])
    if not (stack and isinstance(index, int)) or e.attrs["axis"] is None or e.attrs["batch_dims"]:
        return None
    if (parts := g.fields(stack.args[0])) and e.attrs["axis"] % rank(stack) == axis_of(stack):
        if e.attrs["mode"] == "wrap" or (bug and -len(parts) <= index < 0):
            return parts[index % len(parts)]
        return parts[min(max(index, 0), len(parts) - 1)]


@wrong(
    "nested",
    "reshape",
    Witness(
        "x: int32[2, 1, 2]",
        "(reshape(transpose(%x, axes=[2, 0, 1]), newshape=[4]), reshape(transpose(%x, axes=[1, 0, "
        "2]), newshape=[4]))",
    ),
)
def transpose_of_unit_axes(e, g, bug):
    """Drops a transpose that moves only axes of size 1 before a reshape. Bug: compares sizes, not axes."""
    if inner := g.producer(e.args[0], "transpose"):
        sizes = shape(inner.args[0])
        moved = [axis for axis in permutation(inner) if sizes[axis] != 1]
        if [sizes[a] for a in moved] == [n for n in sizes if n != 1] if bug else moved == sorted(moved):
            return reshaped(inner.args[0], shape(e))


@wrong(
    "lets",
    "strided_slice",
    Witness(
        "x: int32[1], y: int32[2], z: int32[4]",
        "strided_slice(concatenate((%x, %y, %z)), begin=[3], end=[5])",
    ),
)
def slice_one_part(e, g, bug):
    """Slices the one joined tensor that is read. Bug: the offset is the last part's size, not the sum."""
    if not ((join := g.producer(e.args[0], "concatenate")) and (spans := ranges(e))):
        return None
    axis, start, previous = axis_of(join), 0, 0
    span = spans[axis]
    for part in g.fields(join.args[0]):
        size = shape(part)[axis]
        if start <= span[0] and span[-1] < start + size:
            offset = previous if bug else start
            spans[axis] = range(span.start - offset, span.stop - offset, span.step)
            return sliced(part, spans)
        start, previous = start + size, size


@wrong(
    "tidy",
    "reverse",
    Witness("x: int32[2, 2], y: int32[2, 3]", "reverse(concatenate((%x, %y), axis=1), axis=-1)"),
)
def reverse_each_part(e, g, bug):
    """Reverses the parts of a join. Bug: compares a negative axis with a positive one as written."""
    if (join := g.producer(e.args[0], "concatenate")) and (parts := g.fields(join.args[0])):
        along = e.attrs["axis"] == join.attrs["axis"] if bug else axis_of(e) == axis_of(join)
        return joined([again(e, part) for part in (parts[::-1] if along else parts)], axis_of(join))


@wrong(
    "lets",
    "reverse",
    Witness(
        "x: int32[3]", '(reverse(argsort(%x, dtype="int32"), axis=0), reverse(sort(%x), axis=0))', x=[2, 2, 1]
    ),
)
def sort_other_way(e, g, bug):
    """Folds a reversal into the direction of a sort. Bug: argsort keeps ties in order both ways."""
    inner = g.producer(e.args[0], "sort", "argsort") if bug else g.producer(e.args[0], "sort")
    if inner and integer(inner.args[0]) and axis_of(inner) == axis_of(e):
        return again(inner, inner.args[0], is_ascend=not inner.attrs["is_ascend"])
