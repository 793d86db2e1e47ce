"""Operators that most compilers have with NumPy's meaning, in terms of ours."""

import functools
from collections.abc import Sequence

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import FLOATS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import Block, as_dtype, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import equal, where
from ircheck.targets.kit.importing.shaping import count_up, expand, sizes_of, stretch
from ircheck.targets.kit.importing.sized import SizedBlock, merge_axes
from ircheck.targets.matmul import MAX_MATMUL_RANK, rank_of, spell_matmul


def round_to_even(block: Block, x: n.Expr) -> n.Expr:
    dtype = tensor_type(x).dtype
    if dtype not in FLOATS:
        return x
    x, half = block.share(x), number(0.5, dtype)
    is_tie = op("equal", op("abs", op("subtract", x, op("trunc", x))), half)
    even = op("multiply", op("round", op("multiply", x, half)), number(2, dtype))
    return op("where", is_tie, even, op("round", x))


def matmul(x: n.Expr, y: n.Expr, dtype: str | None = None) -> n.Expr:
    """NumPy's: a vector gains an axis for the while, and the leading axes broadcast."""
    own = tensor_type(x).dtype
    if tensor_type(y).dtype != own and dtype:
        x, y = as_dtype(x, dtype), as_dtype(y, dtype)
    if max(rank_of(x), rank_of(y)) <= MAX_MATMUL_RANK:
        return spell_matmul(op, x, y, dtype)
    x, y = as_dtype(x, dtype or own), as_dtype(y, dtype or own)
    if rank_of(y) == 1:
        return op("sum", op("multiply", x, y), axis=[-1])
    return op("sum", op("multiply", expand(x, -1), expand(y, -3, int(rank_of(x) > 1))), axis=[-2])


def product(block: SizedBlock, x: n.Expr, y: n.Expr, dtype: str | None = None) -> n.Expr:
    """NumPy's `matmul`. Several leading axes are taken as one, so no tensor is larger than it must be."""
    rank = max(rank_of(x), rank_of(y))
    if rank <= MAX_MATMUL_RANK or min(rank_of(x), rank_of(y)) == 1:
        return matmul(x, y, dtype)
    x, y = (block.share(expand(each, 0, rank - rank_of(each))) for each in (x, y))
    batch = [_stretched_size(block, x, y, axis) for axis in range(rank - 2)]
    dims = tuple([block.dim(size) for size in batch])

    def stacked(each: n.Expr) -> n.Expr:
        own = tensor_type(each).shape[:-2]
        if (own != dims or ANY in own) and set(own) != {1}:
            each = block.stretch(each, [*batch, *sizes_of(each)[-2:]])
        return merge_axes(each, 0, rank - 2)

    return block.split_axis(matmul(stacked(x), stacked(y), dtype), 0, batch)


def _stretched_size(block: SizedBlock, x: n.Expr, y: n.Expr, axis: int) -> n.Expr:
    left, right = (tensor_type(each).shape[axis] for each in (x, y))
    if right == 1 or (left == right and left is not ANY):
        return size_of(x, axis)
    if left == 1 or isinstance(right, int):
        return size_of(y, axis)
    return block.settled(where(equal(size_of(x, axis), 1), size_of(y, axis), size_of(x, axis)))


def einsum(block: Block, subscripts: str, operands: Sequence[n.Expr]) -> n.Expr:
    given, arrow, result = subscripts.replace(" ", "").partition("->")
    if "." in given:
        raise Unsupported("einsum with an ellipsis")
    letters = sorted(set(given) - {","})
    result = result if arrow else "".join(each for each in letters if given.count(each) == 1)
    order = [*result, *[each for each in letters if each not in result]]
    factors = []
    for x, term in zip(operands, given.split(","), strict=True):
        labels = list(term)
        for at in reversed(range(len(labels))):
            if (first := labels.index(labels[at])) < at:
                x = _diagonal(block, x, first, at)
                del labels[at]
        x = op("transpose", x, axes=[labels.index(each) for each in order if each in labels])
        for axis in [axis for axis, each in enumerate(order) if each not in labels]:
            x = expand(x, axis)
        factors.append(x)
    product = functools.reduce(lambda left, right: op("multiply", left, right), factors)
    return op("sum", product, axis=list(range(len(result), len(order)))) if order[len(result) :] else product


def _diagonal(block: Block, x: n.Expr, kept: int, dropped: int) -> n.Expr:
    """The elements whose places on the two axes are equal. An axis of size 1 stretches."""
    shape = tensor_type(x).shape
    if shape[kept] == 1 and shape[dropped] != 1:
        order = list(range(len(shape)))
        order[kept], order[dropped] = dropped, kept
        x = op("transpose", x, axes=order)
    elif shape[dropped] != 1:
        x = block.share(x)
        sizes = [number(1) if axis == dropped else size for axis, size in enumerate(sizes_of(x))]
        places = expand(count_up(size_of(x, kept)), 1, len(shape) - 1 - kept)
        x = op("gather", x, stretch(block, places, sizes), axis=dropped)
    return op("squeeze", x, axis=[dropped])
