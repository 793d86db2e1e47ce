"""Wrong Relax passes, written as dataflow patterns."""

import sys
from pathlib import Path

import numpy as np
from tvm import relax
from tvm.relax.dpl import is_op, wildcard

sys.path.insert(0, str(Path(__file__).parents[1]))
from relax_support import dtype, floating, integer, pattern, sizes, static
from rewrite_support import Witness

X, Y, Z = wildcard(), wildcard(), wildcard()


def op(name, *args):
    return is_op(f"relax.{name}")(*args)


@pattern(
    op("where", op("greater", X, Y), X, Y),
    Witness(
        "x: float32[2], y: float32[2], i: int32[2], j: int32[2]",
        "(where(%x > %y, %x, %y), where(%i > %j, %i, %j))",
        x=[np.nan, 0.0],
        y=[1, -0.0],
    ),
)
def select_to_maximum(matched, bug):
    """where(x > y, x, y) is a maximum. Bug: not with a NaN, or zeros of both signs."""
    x, y = matched[X], matched[Y]
    if static(x, y) and (integer(x) or (bug and floating(x))):
        return relax.op.maximum(x, y)


LEFT, RIGHT = op("matmul", X, Y), op("matmul", X, Z)


@pattern(
    op("add", LEFT, RIGHT),
    Witness(
        "x: int8[1, 2], w: int8[2, 2], v: int8[2, 2]",
        '(nn.matmul(%x, %w, out_dtype="int32") + nn.matmul(%x, %v, out_dtype="int32"), '
        "nn.matmul(%x, %w) + nn.matmul(%x, %v))",
        x=[[1, 2]],
        w=[[100, 1], [2, 3]],
        v=[[100, 1], [2, 3]],
    ),
)
def add_weights_first(matched, bug):
    """x@w + x@v is x@(w + v) on integers. Bug: with a wider `out_dtype`, only the new sum wraps."""
    x, w, v, product = (matched[each] for each in (X, Y, Z, LEFT))
    if not (static(x, w) and sizes(w) == sizes(v) and integer(x) and dtype(x) == dtype(w) == dtype(v)):
        return None
    if integer(product) and (bug or dtype(product) == dtype(x)):
        return relax.op.matmul(x, relax.op.add(w, v), out_dtype=dtype(product))


@pattern(
    op("abs", op("multiply", X, X)),
    Witness("x: int8[2], y: float32[2]", "(abs(%x * %x), abs(%y * %y))", x=[12, 2]),
)
def abs_of_square(matched, bug):
    """A square needs no abs. Bug: a signed one may wrap."""
    x = matched[X]
    if bug or not dtype(x).startswith("int"):
        return relax.op.multiply(x, x)


PAD = op("nn.pad", X)


@pattern(
    op("nn.relu", PAD),
    Witness(
        "x: float32[2]",
        "(nn.relu(nn.pad(%x, -1f, pad_width=[[1, 1]])), nn.relu(nn.pad(%x, 0f, pad_width=[[1, 0]])))",
    ),
)
def relu_before_pad(matched, bug):
    """Applies a ReLU before a pad, to fewer elements. Bug: a negative padding value stays."""
    x, pad = matched[X], matched[PAD]
    if static(x) and floating(x) and (bug or not np.signbit(float(pad.attrs.pad_value))):
        return relax.Call(pad.op, [relax.op.nn.relu(x)], pad.attrs)


PERMUTED = op("permute_dims", X)
RUNNING = op("cumsum", PERMUTED)


@pattern(
    RUNNING,
    Witness(
        "x: int32[2, 3, 2]", "(cumsum(transpose(%x, axes=[1, 2, 0]), axis=0), cumsum(transpose(%x), axis=0))"
    ),
)
def cumsum_before_permute(matched, bug):
    """Scans before a permutation. Bug: mirrors the axis, which is right only for a full reversal."""
    x, inner, scan = matched[X], matched[PERMUTED], matched[RUNNING]
    if not (sizes(x) and integer(x) and integer(scan)) or scan.attrs.axis is None:
        return None
    n, place = x.ty.ndim, int(scan.attrs.axis)
    axis = n - 1 - place % n if bug or inner.attrs.axes is None else int(inner.attrs.axes[place]) % n
    return relax.Call(
        inner.op, [relax.op.cumsum(x, axis, dtype(scan), bool(scan.attrs.exclusive))], inner.attrs
    )
