"""Rewrites that assume too much of a size that only the run knows."""

import sys
from pathlib import Path

from ircheck import ir

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    filled,
    integer,
    reshaped,
    shape,
    slices,
    wrong,
)


@wrong(
    "nested",
    "add subtract bitwise_or",
    Witness(
        "x: int32[?], y: int32[?], z: int32[2]",
        "(%x + zeros_like(%y), %z + zeros_like(%z))",
        x=[1],
        y=[1, 2, 3],
    ),
    any_size=True,
)
def drop_added_zeros(e, g, bug):
    """Drops integer zeros of the same type. Bug: they may stretch a `?` that is 1."""
    x, zeros = e.args
    alike = integer(e) and g.producer(zeros, "zeros_like") and shape(x) == shape(zeros)
    if alike and (bug or ir.ANY not in shape(x)):
        return x


@wrong(
    "lets",
    "strided_slice",
    Witness(
        "x: int32[n], y: int32[3]",
        "(strided_slice(concatenate((%x, %y)), begin=[0], end=[2]), strided_slice(concatenate((%y, "
        "%x)), begin=[0], end=[2]))",
        x=[1],
    ),
    any_size=True,
)
def prefix_of_join(e, g, bug):
    """Takes a prefix of a join from its first part. Bug: assumes that a symbolic size is long enough."""
    join, found = g.producer(e.args[0], "concatenate"), slices(e)
    if not (join and found and (parts := g.fields(join.args[0]))) or list(found) != [axis_of(join)]:
        return None
    span, size = found[axis_of(join)], shape(parts[0])[axis_of(join)]
    if 0 <= span.start < span.stop and (span.stop <= size if isinstance(size, int) else bug):
        return again(e, parts[0])


@wrong(
    "nested",
    "reshape",
    Witness(
        "x: int32[?, ?]",
        "(reshape(reshape(%x, newshape=[-1, 2]), newshape=[0, -1]), reshape(reshape(%x, newshape=[-1,"
        " 2]), newshape=[-1]))",
        x=[[1, 2, 3, 4]],
    ),
    any_size=True,
)
def merge_dynamic_reshapes(e, g, bug):
    """Keeps the last of two reshapes. Bug: a 0 then copies a size of another tensor."""
    if not (inner := g.producer(e.args[0], "reshape")):
        return None
    if filled(e):
        return reshaped(inner.args[0], shape(e))
    if all(size >= -1 and (bug or size != 0) for size in e.attrs["newshape"]):
        return again(e, inner.args[0])
