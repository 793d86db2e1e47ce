"""Rewrites that assume too much of a size that only the run knows."""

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
    axis_of,
    dtype,
    integer,
    number,
    rank,
    shape,
    wrong,
)


@wrong(
    "tidy",
    "ndarray_size",
    Witness("x: int32[n, 2, n]", 'ndarray_size(%x, dtype="int64")', x=np.ones((3, 2, 3), int)),
    any_size=True,
)
def size_from_dimensions(e, g, bug):
    """Multiplies the known sizes by those that it must ask for. Bug: a name used twice counts once."""
    x = e.args[0]
    unknown = [(axis, size) for axis, size in enumerate(shape(x)) if not isinstance(size, int)]
    known = math.prod(size for size in shape(x) if isinstance(size, int))
    if not (unknown and integer(e)) or known >= 2**31:
        return None
    axes = {size if bug and size != ir.ANY else axis: axis for axis, size in unknown}
    sizes = call(
        "take",
        call("shape_of", x, dtype="int64"),
        ir.Constant(ir.array(list(axes.values()), "int32")),
        axis=0,
    )
    return call("cast", call("multiply", call("prod", sizes), number(known, sizes)), dtype=dtype(e))


@wrong(
    "lets",
    "reverse",
    Witness(
        "x: int32[n], y: int32[n], b: int32[1]",
        "(reverse(%x + %y, axis=0), reverse(%x + %b, axis=0))",
        x=[1, 2],
        y=[10, 20],
    ),
    any_size=True,
)
def reverse_one_operand(e, g, bug):
    """Reverses only the operand that is not stretched. Bug: an unknown size is -1, and so at most 1."""
    inner = g.producer(e.args[0], "add", "subtract", "multiply", "maximum", "minimum")
    if not (inner and rank(e)) or rank(inner.args[0]) != rank(e):
        return None
    x, y = inner.args
    size = ((1,) * (rank(e) - rank(y)) + shape(y))[axis_of(e)]
    extent = size if isinstance(size, int) else -1
    if extent <= 1 if bug else extent == 1:
        return call(inner.op, again(e, x), y)


@wrong(
    "lets",
    "dyn.reshape",
    Witness(
        "x: int32[n, m]",
        'let %s = shape_of(%x, dtype="int64"); (dyn.reshape(transpose(%x), %s), dyn.reshape(abs(%x), %s))',
        x=[[1, 2, 3], [4, 5, 6]],
    ),
    any_size=True,
)
def drop_reshape_like(e, g, bug):
    """Drops a reshape to the shape of a like tensor. Bug: takes any two symbolic sizes to match."""
    query = g.producer(e.args[1], "shape_of")
    if not query or dtype(query) not in ("int32", "int64"):
        return None
    x, like = e.args[0], query.args[0]
    patterns = [[size if isinstance(size, int) else None for size in shape(each)] for each in (x, like)]
    if patterns[0] == patterns[1] if bug else shape(x) == shape(like) and ir.ANY not in shape(x):
        return x
