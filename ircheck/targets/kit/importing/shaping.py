"""Makes, moves and picks elements, with sizes that only the run may know."""

from collections.abc import Sequence

import numpy as np

from ircheck.ir import nodes as n
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import (
    Block,
    as_dtype,
    known,
    number,
    op,
    size_of,
    tensor_type,
    vector_of,
)

LARGEST_CONSTANT = 1 << 20


def flatten(x: n.Expr) -> n.Expr:
    return op("reshape", x, newshape=(-1,))


def expand(x: n.Expr, axis: int, count: int = 1) -> n.Expr:
    return op("expand_dims", x, axis=axis, num_newaxis=count) if count else x


def count_up(stop: n.Expr) -> n.Expr:
    if isinstance(stop, n.Constant) and stop.value <= LARGEST_CONSTANT:
        return n.Constant(np.arange(int(stop.value), dtype=np.int64))
    return op("arange", number(0), stop, number(1), dtype="int64")


def sizes_of(x: n.Expr) -> list[n.Expr]:
    return [size_of(x, axis) for axis in range(len(tensor_type(x).shape))]


def reshape(x: n.Expr, sizes: Sequence[n.Expr]) -> n.Expr:
    codes = [int(size.value) if isinstance(size, n.Constant) else -1 for size in sizes]
    if -1 not in codes or (codes.count(-1) == 1 and 0 not in codes):
        return op("reshape", x, newshape=codes, allowzero=0 in codes)
    return op("dyn.reshape", x, vector_of(sizes), allowzero=True)


def stretch(block: Block, x: n.Expr, sizes: Sequence[n.Expr]) -> n.Expr:
    if (shape := known(sizes)) is not None:
        return op("broadcast_to", x, shape=shape)
    x = block.share(x)
    return op("where", op("dyn.zeros", vector_of(sizes), dtype="bool"), x, x)


def sliced(block: Block, x: n.Expr, axis: int, begin: n.Expr, end: n.Expr, stride: n.Expr) -> n.Expr:
    """Python's slice, for bounds that only the run may know."""
    x, stride = block.share(x), block.share(stride)
    size = block.share(size_of(x, axis))
    least = block.share(op("negative", as_dtype(op("less", stride, number(0)), "int64")))

    def clamped(bound: n.Expr) -> n.Expr:
        bound = block.share(bound)
        counted = op("where", op("less", bound, number(0)), op("add", bound, size), bound)
        return op("minimum", op("maximum", counted, least), op("add", size, least))

    return op("take", x, op("arange", clamped(begin), clamped(end), stride, dtype="int64"), axis=axis)


def relaid(x: n.Expr, layout: str, wanted: str) -> n.Expr:
    if sorted(layout) != sorted(wanted):
        raise Unsupported("a layout that splits an axis")
    return x if layout == wanted else op("transpose", x, axes=[layout.index(each) for each in wanted])
