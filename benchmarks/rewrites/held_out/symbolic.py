"""Rewrites that assume too much of a size that only the run knows."""

import sys
from pathlib import Path

from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    cut,
    dtype,
    filled,
    integer,
    joined,
    number,
    rank,
    shape,
    slices,
    wrong,
)


def _only_along(expr, axis):
    """The slice, if a forward strided_slice names this axis and no other."""
    found = slices(expr)
    return found[axis] if found and list(found) == [axis] else None


@wrong(
    "lets",
    "shape_of",
    Witness("x: int32[n], y: int32[1]", 'shape_of(%x + %y, dtype="int64")', x=[]),
    any_size=True,
)
def shape_of_broadcast(e, g, bug):
    """Computes a result's shape from its operands'. Bug: takes the greater size, but 0 beats 1."""
    inner = g.producer(e.args[0], "add", "subtract", "multiply", "maximum", "minimum")
    if not (inner and integer(e) and rank(inner)) or filled(inner):
        return None

    def sizes(x):
        own = call("shape_of", x, dtype="int64")
        return call("nn.pad", own, number(1, own), pad_width=[[rank(inner) - rank(x), 0]])

    a, b = map(sizes, inner.args)
    both = call("maximum", a, b) if bug else call("where", call("equal", a, number(1, a)), b, a)
    return call("cast", both, dtype=dtype(e))


@wrong(
    "tidy",
    "strided_slice",
    Witness(
        "x: int32[n], y: int32[2]",
        "(strided_slice(concatenate((%x, %y)), begin=[0], end=[9], strides=[2]), "
        "strided_slice(concatenate((%y, %x)), begin=[0], end=[9], strides=[2]))",
        x=[1, 2, 3],
        y=[4, 5],
    ),
    any_size=True,
)
def subsample_each_part(e, g, bug):
    """Subsamples the parts of a join. Bug: takes a symbolic size to be a multiple of the stride."""
    join = g.producer(e.args[0], "concatenate")
    if not (join and (parts := g.fields(join.args[0])) and (span := _only_along(e, axis := axis_of(join)))):
        return None
    if span.start or span.stop <= 0 or span.step == 1:
        return None
    sizes = [shape(part)[axis] for part in parts[:-1]]
    if all(size % span.step == 0 if isinstance(size, int) else bug for size in sizes):
        return cut(joined([again(e, part) for part in parts], axis), axis, 0, -(-span.stop // span.step))


@wrong(
    "nested",
    "strided_slice",
    Witness("x: int32[n]", "strided_slice(reverse(%x, axis=0), begin=[0], end=[2])", x=[1, 2, 3]),
    any_size=True,
)
def slice_from_the_end(e, g, bug):
    """Slices a symbolic axis from its end, to reverse less. Bug: an end of -0 is the start."""
    inner = g.producer(e.args[0], "reverse")
    if not (inner and rank(e) and (span := _only_along(e, axis := axis_of(inner)))):
        return None
    if not isinstance(shape(inner)[axis], int) and span.step == 1 and 0 <= span.start < span.stop:
        end = -span.start if bug or span.start else 2**63 - 1
        return again(inner, cut(inner.args[0], axis, -span.stop, end))
