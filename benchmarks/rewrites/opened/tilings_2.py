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
    integer,
    joined,
    number,
    rank,
    reduced,
    reshaped,
    shape,
    wrong,
)


@wrong(
    "lets", "topk", Witness("x: int32[18]", 'topk(%x, k=3, ret_type="values", dtype="int32")', x=range(18))
)
def topk_in_chunks(e, g, bug):
    """Ranks the best of each 16. Bug: skips a last chunk shorter than k. Needs a size past 16."""
    x, k = e.args[0], e.attrs["k"]
    if e.attrs["ret_type"] != "values" or not (integer(x) and rank(x) and 1 <= k <= 16):
        return None
    if 16 < (n := shape(x)[axis := axis_of(e)]) <= 1024:
        chunks = [cut(x, axis, start, min(n, start + 16)) for start in range(0, n, 16)]
        best = [again(e, c) if shape(c)[axis] >= k else c for c in chunks if shape(c)[axis] >= k or not bug]
        return again(e, joined(best, axis))


@wrong("lets", "mean", Witness("x: float32[70]", "mean(%x, axis=[0])", x=range(70)), reorders_floats=True)
def mean_in_blocks(e, g, bug):
    """Averages blocks of 64. Bug: a short last block weighs as much as the rest. Needs a size past 64."""
    x = e.args[0]
    if dtype(e) not in ("float32", "float64") or len(reduced(e)) != 1:
        return None
    if 64 < (n := shape(x)[axis := reduced(e)[0]]) <= 2048:
        blocks = [cut(x, axis, start, min(n, start + 64)) for start in range(0, n, 64)]
        parts = [call("mean" if bug else "sum", block, axis=[axis], keepdims=True) for block in blocks]
        total = call("sum", joined(parts, axis), axis=[axis], keepdims=e.attrs["keepdims"])
        return call("divide", total, number(len(blocks) if bug else n, e))


@wrong("lets", "sum prod max min", Witness("x: int32[257], y: int32[258]", "(sum(%x), sum(%y))", x=[1] * 257))
def fold_in_half(e, g, bug):
    """Folds a long axis in half. Bug: a sum or product counts the middle twice. Needs a size past 256."""
    x, step = e.args[0], {"sum": "add", "prod": "multiply", "max": "maximum", "min": "minimum"}[e.op]
    if e.op in ("sum", "prod") and not integer(e):
        return None
    for axis in reduced(e):
        if (n := shape(x)[axis]) > 256 and (bug or n % 2 == 0 or e.op in ("max", "min")):
            return again(e, call(step, cut(x, axis, 0, (n + 1) // 2), cut(x, axis, n // 2, n)))


@wrong("tidy", "reverse sort argsort", Witness("x: int32[2, 3, 1, 2, 2]", "reverse(%x, axis=-4)"))
def lanes_at_rank_four(e, g, bug):
    """Merges two idle axes for a kernel of rank 4. Bug: a negative axis is not renumbered. Needs rank 5."""
    if rank(e) != 5:
        return None
    a, b, c, d, last = shape(e)
    if axis_of(e) >= 2:
        sizes, axis = [a * b, c, d, last], axis_of(e) - 1
    else:
        sizes, axis = [a, b, c, d * last], e.attrs["axis"] if bug else axis_of(e)
    return reshaped(again(e, reshaped(e.args[0], sizes), axis=axis), shape(e))
