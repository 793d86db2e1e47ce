"""Rewrites that assume too much of a size that only the run knows."""

import sys
from pathlib import Path

from ircheck import ir
from ircheck.ops import call

sys.path.insert(0, str(Path(__file__).parents[1]))
from rewrite_support import (
    Witness,
    again,
    dtype,
    filled,
    is_op,
    reduced,
    shape,
    slices,
    wrong,
)


@wrong(
    "tidy",
    "strided_slice",
    Witness(
        "x: int32[?, 2]",
        "(strided_slice(%x, begin=[0], end=[2]), strided_slice(%x, begin=[0], end=[2], axes=[1]))",
        x=[[1, 2], [3, 4], [5, 6]],
    ),
    any_size=True,
)
def drop_whole_slice(e, g, bug):
    """Drops a slice from 0 that keeps the shape. Bug: one `?` need not equal another."""
    found, x = slices(e), e.args[0]
    if not found or shape(x) != shape(e) or any((s.start, s.step) != (0, 1) for s in found.values()):
        return None
    if bug or all(isinstance(shape(x)[axis], int) for axis in found):
        return x


@wrong(
    "lets",
    ir.Block,
    Witness(
        "x: int32[?], y: int32[?]",
        'let %a = shape_of(%x, dtype="int64"); let %b = shape_of(%y, dtype="int64"); let %c = '
        'shape_of(%x, dtype="int64"); (%a, %b, %c)',
        x=[1],
        y=[1, 2],
    ),
    any_size=True,
)
def share_shape_queries(e, g, bug):
    """Asks once for the shape of tensors of one type. Bug: two with a `?` may differ."""
    seen, out = {}, []
    for binding in e.bindings:
        if is_op(query := binding.value, "shape_of", "ndarray_size"):
            x = query.args[0]
            key = shape(x) if bug or ir.ANY not in shape(x) else g.root(x)
            first = seen.setdefault((query.op, dtype(query), key), binding.var)
            if first is not binding.var:
                binding = ir.Binding(binding.var, first)
        out.append(binding)
    if tuple(out) != e.bindings:
        return ir.Block(tuple(out), e.result)


@wrong(
    "lets",
    "max min",
    Witness("x: int32[n], y: int32[2]", "(max(ones_like(%x)), max(ones_like(%y)))", x=[]),
    any_size=True,
)
def extreme_of_fill(e, g, bug):
    """The maximum of a filled tensor is its value. Bug: a symbolic size may be 0."""
    fill = g.producer(e.args[0], "zeros_like", "ones_like", "full_like")
    if not (fill and filled(e) and reduced(e)) or 0 in shape(fill):
        return None
    if bug or filled(fill):
        return again(fill, call("zeros", shape=list(shape(e)), dtype=dtype(e)), *fill.args[1:])
