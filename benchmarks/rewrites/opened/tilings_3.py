"""Tilings and lowerings, each wrong only past some size or rank."""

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
    joined,
    number,
    rank,
    reshaped,
    shape,
    wrong,
)


@wrong(
    "lets",
    "nn.conv1d nn.conv2d",
    Witness("x: int32[1, 1, 40], w: int32[1, 1, 2]", "nn.conv1d(%x, %w, strides=[2])", w=[[[1, 2]]]),
    reorders_floats=True,
)
def convolve_in_strips(e, g, bug):
    """Computes 16 columns at a time. Bug: a strip's start ignores the stride. Needs a size past 16."""
    x, w = e.args
    axis, stride = e.attrs["data_layout"].index("W"), e.attrs["strides"][-1]
    if any(e.attrs["padding"]) or not 16 < (n := shape(e)[axis]) <= 512:
        return None
    window = (shape(w)[e.attrs["kernel_layout"].index("W")] - 1) * e.attrs["dilation"][-1] + 1
    strips = []
    for column in range(0, n, 16):
        start = column if bug else column * stride
        strips.append(again(e, cut(x, axis, start, start + (min(16, n - column) - 1) * stride + window), w))
    return joined(strips, axis)


@wrong(
    "lets",
    "take",
    Witness("x: int32[70], i: int32[3]", 'take(%x, %i, axis=0, mode="wrap")', x=range(70), i=[-1, 3, 66]),
)
def shard_table(e, g, bug):
    """Looks up 64 rows and the rest apart. Bug: picks the shard before wrapping. Needs a size past 64."""
    x, index = e.args
    if e.attrs["axis"] is None or e.attrs["batch_dims"] or e.attrs["mode"] == "fast" or not rank(x):
        return None
    axis = e.attrs["axis"] % rank(x)
    if dtype(index) not in ("int32", "int64") or not 64 < (n := shape(x)[axis]) < 2**31:
        return None
    if e.attrs["mode"] == "wrap":
        row = call("floor_mod", index, number(n, index))
    else:
        row = call("maximum", index, number(0, index))
    first = call("less", index if bug else row, number(64, index))
    near = again(e, cut(x, axis, 0, 64), row)
    far = again(e, cut(x, axis, 64, n), call("subtract", row, number(64, index)))
    return call("where", reshaped(first, shape(index) + (1,) * (rank(x) - axis - 1)), near, far)


@wrong("tidy", "reverse", Witness("x: int32[260]", "reverse(%x, axis=0)", x=range(260)))
def reverse_in_blocks(e, g, bug):
    """Reverses blocks of 256, and their order. Bug: a short block stays last. Needs a size past 256."""
    if rank(e) and 256 < (n := shape(e)[axis := axis_of(e)]) <= 8192:
        blocks = [again(e, cut(e.args[0], axis, at, min(n, at + 256))) for at in range(0, n, 256)]
        full = n // 256 if bug else len(blocks)
        return joined(blocks[:full][::-1] + blocks[full:], axis)


@wrong(
    "lets",
    "nn.pad",
    Witness(
        "x: int32[1, 1, 1, 2, 2]",
        "("
        + ", ".join(
            f'nn.pad(%x, 0, pad_width=[[0, 0], [0, 0], [0, 0], [1, 0], [0, 0]], pad_mode="{mode}")'
            for mode in ("edge", "constant")
        )
        + ")",
        x=[[[[[1, 2], [3, 4]]]]],
    ),
)
def pad_at_rank_four(e, g, bug):
    """Merges an unpadded axis into the one before. Bug: only constants pad alike then. Needs rank 5."""
    if rank(e) != 5 or not (bug or e.attrs["pad_mode"] == "constant"):
        return None
    widths, sizes = [list(pair) for pair in e.attrs["pad_width"]], list(shape(e.args[0]))
    idle = [axis for axis in range(1, 5) if not any(widths[axis])]
    if idle and min(map(min, widths)) >= 0:
        axis = idle[-1]
        size = sizes.pop(axis)
        sizes[axis - 1] *= size
        widths[axis - 1 : axis + 1] = [[width * size for width in widths[axis - 1]]]
        return reshaped(again(e, reshaped(e.args[0], sizes), e.args[1], pad_width=widths), shape(e))
