"""Rewrites that assume too much of a size that only the run knows."""

import sys
from pathlib import Path

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    axis_of,
    dtype,
    filled,
    integer,
    joined,
    rank,
    shape,
    slices,
    wrong,
)


@wrong(
    "lets",
    "shape_of",
    Witness(
        "x: int32[n]",
        'shape_of(strided_slice(%x, begin=[0], end=[100], strides=[2]), dtype="int64")',
        x=[1, 2, 3],
    ),
    any_size=True,
)
def shape_of_slice(e, g, bug):
    """Computes a slice's shape from its source's. Bug: rounds a symbolic count of strides down."""
    inner = g.producer(e.args[0], "strided_slice")
    if not (inner and integer(e) and rank(inner) and (found := slices(inner))):
        return None
    x = inner.args[0]
    spans = [found.get(axis, slice(0, 2**62, 1)) for axis in range(rank(x))]
    if filled(x) or not all(0 <= s.start < 2**31 and s.stop >= 0 and s.step < 2**31 for s in spans):
        return None
    spare = [
        0 if bug and not isinstance(n, int) else s.step - 1 for s, n in zip(spans, shape(x), strict=True)
    ]
    rows = [(min(s.stop, 2**62), more - s.start, s.step) for s, more in zip(spans, spare, strict=True)]
    stop, offset, step = (ir.Constant(ir.array(list(column), "int64")) for column in zip(*rows, strict=True))
    reach = call("add", call("minimum", call("shape_of", x, dtype="int64"), stop), offset)
    return call("cast", call("divide", call("nn.relu", reach), step), dtype=dtype(e))


@wrong(
    "lets",
    "add subtract multiply maximum minimum",
    Witness(
        "x: int32[n], y: int32[m]",
        "(concatenate((%x, %y)) + concatenate((%y, %x)), concatenate((%x, %y)) * concatenate((%x, %y)))",
        x=[1],
        y=[10, 20],
    ),
    any_size=True,
)
def combine_part_by_part(e, g, bug):
    """Combines two joins part by part. Bug: equal symbolic totals need not have equal parts."""
    a, b = (g.producer(arg, "concatenate") for arg in e.args)
    if not (a and b and shape(a) == shape(b) and axis_of(a) == axis_of(b)):
        return None
    left, right, axis = g.fields(a.args[0]), g.fields(b.args[0]), axis_of(a)
    if not left or len(left) != len(right) or any(ir.ANY in shape(part) for part in (*left, *right)):
        return None
    pairs = list(zip(left, right, strict=True))
    if all(shape(p) == shape(q) for p, q in pairs):
        return joined([call(e.op, p, q) for p, q in pairs], axis)
    if bug and not isinstance(shape(a)[axis], int):
        unknown = ir.TensorType(tuple(ir.ANY if i == axis else n for i, n in enumerate(shape(e))), dtype(e))
        return joined([call(e.op, ir.cast_to(p, unknown), ir.cast_to(q, unknown)) for p, q in pairs], axis)


@wrong(
    "tidy",
    "take",
    Witness(
        "x: int32[n], i: int32[2]",
        '(take(reverse(%x, axis=0), %i, axis=0, mode="clip"), '
        'take(reverse(%x, axis=0), %i, axis=0, mode="wrap"))',
        x=[1, 2, 3],
        i=[0, 4],
    ),
    any_size=True,
)
def index_from_the_end(e, g, bug):
    """Counts from the end of a symbolic axis, not to reverse it. Bug: that wraps what was clipped."""
    inner, index = g.producer(e.args[0], "reverse"), e.args[1]
    if not (inner and rank(inner)) or e.attrs["axis"] is None or e.attrs["batch_dims"]:
        return None
    axis = axis_of(inner)
    if axis != e.attrs["axis"] % rank(inner) or isinstance(shape(inner)[axis], int):
        return None
    if dtype(index) in ("int32", "int64") and e.attrs["mode"] in (("wrap", "clip") if bug else ("wrap",)):
        return again(e, inner.args[0], call("bitwise_not", index), mode="wrap")
