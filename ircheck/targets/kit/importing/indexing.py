"""Reads at indices that count from the end if they are negative, and trap if they are out of range."""

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import add, less, multiply, where
from ircheck.targets.kit.importing.sized import SizedBlock, merge_axes
from ircheck.targets.matmul import rank_of


def from_start(block: SizedBlock, indices: n.Expr, size: n.Expr) -> n.Expr:
    known = block.contents.numbers(indices)
    if known is not None and not (known < 0).any():
        return n.Constant(known)
    indices = block.share(as_dtype(indices, "int64"))
    counted = where(less(indices, 0), add(indices, size), indices)
    return counted if known is None else block.settled(counted)


def take(block: SizedBlock, x: n.Expr, indices: n.Expr, axis: int) -> n.Expr:
    x = block.share(x)
    return op("take", x, from_start(block, indices, size_of(x, axis)), axis=axis, mode="fast")


def gather_elements(block: SizedBlock, x: n.Expr, indices: n.Expr, axis: int) -> n.Expr:
    """On the other axes, `indices` may be shorter than x."""
    x, indices = block.share(x), block.share(indices)
    places = from_start(block, indices, size_of(x, axis))
    for at, (own, wanted) in enumerate(zip(tensor_type(x).shape, tensor_type(indices).shape, strict=True)):
        if at != axis and (own != wanted or own is ANY):
            x = op("take", x, block.count_up(size_of(indices, at)), axis=at, mode="fast")
    return op("gather", x, places, axis=axis)


def flat_indices(block: SizedBlock, x: n.Expr, indices: n.Expr, first: int) -> tuple[n.Expr, int]:
    """The last axis of `indices` holds coordinates on x's axes from `first` on.

    Gives the positions in those axes taken as one, or -1 if out of range, and the axis after them.
    """
    count = tensor_type(indices).shape[-1]
    if not isinstance(count, int) or first + count > rank_of(x):
        raise Unsupported("coordinates whose number only the run knows, or too many")
    indices = block.share(as_dtype(indices, "int64"))
    flat = op("sum", op("zeros_like", indices), axis=[-1]) if not count else number(0)
    for at in range(count):
        size = block.settled(size_of(x, first + at))
        place = block.share(from_start(block, op("take", indices, number(at), axis=-1), size))
        # An earlier -1 keeps the sum negative.
        inside = op("logical_and", less(-1, place), less(place, size))
        flat = where(inside, add(multiply(flat, size), place), -1)
    return flat, first + count


def gather_nd(block: SizedBlock, x: n.Expr, indices: n.Expr, batch_dims: int = 0) -> n.Expr:
    x = block.share(x)
    flat, after = flat_indices(block, x, indices, batch_dims)
    rows = merge_axes(x, batch_dims, after)
    return op("take", rows, flat, axis=batch_dims, batch_dims=batch_dims, mode="fast")
