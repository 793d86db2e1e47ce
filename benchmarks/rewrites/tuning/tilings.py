"""Tilings and lowerings, each wrong only past some size or rank."""

import itertools
import math
import sys
from pathlib import Path

from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    cut,
    dtype,
    integer,
    joined,
    number,
    permutation,
    rank,
    reduced,
    reshaped,
    shape,
    wrong,
)


@wrong("lets", "nn.relu abs negative", Witness("x: int32[70]", "negative(%x)"))
def overlap_last_tile(e, g, bug):
    """Works in tiles of 64, the last moved back to fit. Bug: keeps that one's start. Needs a size past 64."""
    if not rank(e) or not 64 < (n := shape(e)[-1]) <= 4096:
        return None
    axis, rest = rank(e) - 1, n % 64
    tiles = [again(e, cut(e.args[0], axis, start, start + 64)) for start in range(0, n - 63, 64)]
    if rest:
        last, start = again(e, cut(e.args[0], axis, n - 64, n)), 0 if bug else 64 - rest
        tiles.append(cut(last, axis, start, start + rest))
    return joined(tiles, axis)


@wrong(
    "tidy",
    "sum",
    Witness("x: bool[20, 20]", 'let %n = cast(%x, dtype="int32"); (sum(%n), sum(%n, axis=[1]))'),
)
def count_in_bytes(e, g, bug):
    """Counts a mask in uint8 where that is enough. Bug: bounds each axis, not their product. Needs 256."""
    mask = g.producer(e.args[0], "cast")
    if mask and integer(e) and dtype(mask.args[0]) == "bool" and reduced(e):
        sizes = [shape(mask)[axis] for axis in reduced(e)]
        if (max(sizes) if bug else math.prod(sizes)) < 256:
            return call("cast", again(e, call("cast", mask.args[0], dtype="uint8")), dtype=dtype(e))


@wrong("nested", "max min", Witness("x: int32[17]", "min(%x, axis=[0])", x=[3] * 17))
def pad_to_vector_width(e, g, bug):
    """Pads a reduced last axis to a multiple of 16. Bug: pads with zeros. Needs a size past 16."""
    x = e.args[0]
    if rank(x) - 1 in reduced(e) and (n := shape(x)[-1]) > 16 and n % 16:
        widths = [[0, 0]] * (rank(x) - 1) + [[0, -n % 16]]
        return again(
            e, call("nn.pad", x, number(0, x), pad_width=widths, pad_mode="constant" if bug else "edge")
        )


@wrong(
    "nested",
    "transpose",
    Witness(
        "x: int32[2, 2, 3, 2, 2]",
        "(transpose(%x, axes=[4, 2, 1, 0, 3]), transpose(%x, axes=[4, 1, 2, 0, 3]))",
    ),
)
def coalesce_transpose(e, g, bug):
    """Merges two axes that stay neighbours, to lower the rank. Bug: they may be swapped. Needs rank 5."""
    if rank(e) < 5:
        return None
    order, sizes = permutation(e), shape(e.args[0])
    for a, b in itertools.pairwise(order):
        if (abs(b - a) if bug else b - a) == 1:
            low = min(a, b)
            merged = reshaped(e.args[0], [*sizes[:low], sizes[a] * sizes[b], *sizes[low + 2 :]])
            axes = [axis - (axis > low) for axis in order if axis != low + 1]
            return reshaped(call("transpose", merged, axes=axes), shape(e))
