"""Reads and writes at indices that count from the end if negative, and trap if out of range."""

from ircheck.ir import nodes as n
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import FLOATS
from ircheck.targets.interface import Unsupported
from ircheck.targets.kit.importing.expressions import as_dtype, number, op, size_of, tensor_type
from ircheck.targets.kit.importing.formulas import add, divide, floor_divide, less, multiply, where
from ircheck.targets.kit.importing.shaping import expand, flatten, sizes_of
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


def _scatter(
    block: SizedBlock, x: n.Expr, places: n.Expr, updates: n.Expr, axis: int, reduction: str
) -> n.Expr:
    """A "mean" counts the old element too, and integers round it down."""
    dtype = tensor_type(x).dtype
    if reduction != "mean":
        own = {"add": "max", "mul": "min"}.get(reduction, reduction) if dtype == "bool" else reduction
        return op("scatter_elements", x, places, updates, axis=axis, reduction=own)
    x, places = block.share(x), block.share(places)
    wide = "float64" if dtype in FLOATS else "uint64" if dtype == "uint64" else "int64"
    terms = [block.share(as_dtype(each, wide)) for each in (x, updates)]
    total, count = (
        _scatter(block, old, places, new, axis, "add")
        for old, new in (terms, [op("ones_like", each) for each in terms])
    )
    return as_dtype((divide if dtype in FLOATS else floor_divide)(total, count), dtype)


def scatter_elements(
    block: SizedBlock, x: n.Expr, indices: n.Expr, updates: n.Expr, axis: int, reduction: str = "update"
) -> n.Expr:
    x = block.share(x)
    return _scatter(block, x, from_start(block, indices, size_of(x, axis)), updates, axis, reduction)


def scatter_nd(
    block: SizedBlock, x: n.Expr, indices: n.Expr, updates: n.Expr, reduction: str = "update"
) -> n.Expr:
    """Writes where `gather_nd` reads."""
    x = block.share(x)
    flat, after = flat_indices(block, x, indices, 0)
    slices = block.share(merge_axes(updates, 0, rank_of(flat)))
    places = block.stretch(expand(flatten(flat), 1, rank_of(slices) - 1), sizes_of(slices))
    rows = _scatter(block, merge_axes(x, 0, after), places, slices, 0, reduction)
    return block.reshape(rows, sizes_of(x))
