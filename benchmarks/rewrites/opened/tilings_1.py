"""Tilings and lowerings, each wrong only past some size or rank."""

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
    cut,
    integer,
    joined,
    number,
    rank,
    reduced,
    reshaped,
    shape,
    wrong,
)


@wrong("lets", "argmax", Witness("x: int32[70]", "argmax(%x, axis=[0])", x=[1] * 70))
def argmax_in_two_steps(e, g, bug):
    """Searches the first 64 elements and the rest apart. Bug: the rest wins a tie. Needs a size past 64."""
    x = e.args[0]
    if len(reduced(e)) != 1 or not integer(x) or e.attrs["select_last_index"]:
        return None
    if (n := shape(x)[axis := reduced(e)[0]]) > 64:
        head, tail = cut(x, axis, 0, 64), cut(x, axis, 64, n)
        tops = [call("max", part, axis=[axis], keepdims=e.attrs["keepdims"]) for part in (head, tail)]
        later = call("add", again(e, tail), number(64, e))
        return call("where", call("greater" if bug else "greater_equal", *tops), again(e, head), later)


@wrong("lets", "cumsum", Witness("x: int32[70]", "cumsum(%x, axis=0)", x=[1] * 70))
def blocked_scan(e, g, bug):
    """Scans in blocks of 32. Bug: carries only the block before. Needs a size past 64."""
    x, axis = e.args[0], axis_of(e)
    if axis is None or not integer(e) or ir.type_of(x) != e.type or not 32 < (n := shape(e)[axis]) <= 2048:
        return None
    blocks = [again(e, cut(x, axis, 0, 32))]
    for start in range(32, n, 32):
        carry = call("sum", cut(x, axis, start - 32 if bug else 0, start), axis=[axis], keepdims=True)
        blocks.append(call("add", again(e, cut(x, axis, start, min(n, start + 32))), carry))
    return joined(blocks, axis)


@wrong(
    "tidy", "add subtract multiply", Witness("x: int32[2, 3, 1, 2, 2], y: int32[2, 1, 1, 2, 2]", "%x + %y")
)
def fold_batch_axes(e, g, bug):
    """Folds two leading axes for a kernel of rank 4. Bug: tiles where it should repeat. Needs rank 5."""
    if rank(e) != 5:
        return None

    def folded(x):
        a, b, *rest = (1,) * (5 - rank(x)) + shape(x)
        flat = reshaped(x, [a * b, *rest])
        if a * b in (1, outer * inner):
            return flat
        if a == 1 or bug:
            return call("tile", flat, reps=[outer * inner // (a * b), 1, 1, 1])
        return call("repeat", flat, repeats=inner, axis=0)

    outer, inner = shape(e)[:2]
    return reshaped(call(e.op, *map(folded, e.args)), shape(e))


@wrong(
    "lets", "nn.dense", Witness("x: int32[1, 2], w: int32[260, 2]", "nn.dense(%x, %w)"), reorders_floats=True
)
def dense_weight_panels(e, g, bug):
    """Cuts the weights into panels of 64 rows. Bug: an offset is kept in a byte. Needs a size past 256."""
    if 64 < (n := shape(e)[1]) <= 4096:
        starts = np.arange(0, n, 64)
        offsets, sizes = (
            starts.astype("uint8" if bug else "int32").tolist(),
            np.minimum(64, n - starts).tolist(),
        )
        panels = [cut(e.args[1], 0, at, at + size) for at, size in zip(offsets, sizes, strict=True)]
        return joined([again(e, e.args[0], panel, units=None) for panel in panels], 1)
