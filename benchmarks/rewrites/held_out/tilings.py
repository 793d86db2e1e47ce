"""Tilings and lowerings, each wrong only past some size or rank."""

import sys
from functools import partial, reduce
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
    rank,
    reshaped,
    shape,
    wrong,
)


@wrong(
    "lets",
    "scatter_elements",
    Witness(
        "x: int32[2], i: int32[18], u: int32[18]", "scatter_elements(%x, %i, %u)", i=[0] * 18, u=range(18)
    ),
)
def scatter_in_chunks(e, g, bug):
    """Writes 16 updates at a time. Bug: the short last chunk goes first. Needs a size past 16."""
    x, indices, updates = e.args
    if not 16 < (n := shape(indices)[axis := axis_of(e)]) <= 1024:
        return None
    chunks = [(start, min(n, start + 16)) for start in range(0, n, 16)]
    if bug and n % 16:
        chunks.insert(0, chunks.pop())
    for chunk in chunks:
        x = again(e, x, cut(indices, axis, *chunk), cut(updates, axis, *chunk))
    return x


@wrong(
    "lets",
    "nn.dense nn.matmul nn.batch_matmul",
    Witness("x: int32[1, 65], w: int32[1, 65]", "nn.dense(%x, %w)", x=[[1] * 65], w=[[1] * 65]),
    reorders_floats=True,
)
def split_contraction(e, g, bug):
    """Adds up products of 64 terms each. Bug: the loop misses a last lone term. Needs a size past 64."""
    (x, y), flags, last = e.args, dict(e.attrs), rank(e) - 1
    across, down = last - flags.get("transpose_a", False), last - 1 + flags.get("transpose_b", True)
    if dtype(e) in ("float16", "bfloat16") or not 64 < (n := shape(x)[across]) <= 4096:
        return None
    panels = [(start, min(n, start + 64)) for start in range(0, n - 1 if bug else n, 64)]
    return reduce(partial(call, "add"), [again(e, cut(x, across, *at), cut(y, down, *at)) for at in panels])


@wrong(
    "tidy",
    "add subtract multiply maximum minimum",
    Witness("x: int32[2, 260], v: int32[260]", "%x + %v", v=range(260)),
)
def columns_in_tiles(e, g, bug):
    """Works on 256 columns at a time. Bug: a broadcast row is loaded only once. Needs a size past 256."""
    if not rank(e) or not 256 < (n := shape(e)[-1]) <= 8192:
        return None

    def tile(x, start):
        if not rank(x) or shape(x)[-1] == 1:
            return x
        at = 0 if bug and rank(x) < rank(e) else start
        return cut(x, rank(x) - 1, at, at + min(256, n - start))

    return joined([again(e, *(tile(x, start) for x in e.args)) for start in range(0, n, 256)], rank(e) - 1)


@wrong("nested", "repeat", Witness("x: int32[2, 2, 1, 2, 2]", "repeat(%x, repeats=2, axis=0)"))
def repeat_at_rank_four(e, g, bug):
    """Merges two axes for a kernel of rank 4. Bug: the outer one cannot be repeated so. Needs rank 5."""
    if rank(e) != 5:
        return None
    a, b, c, d, last = shape(e.args[0])
    sizes = [a * b, c, d, last] if bug or axis_of(e) else [a, b * c, d, last]
    return reshaped(again(e, reshaped(e.args[0], sizes), axis=max(axis_of(e) - 1, 0)), shape(e))
