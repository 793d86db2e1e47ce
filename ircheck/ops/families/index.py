"""Operators that pick elements by position."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Dim, dim_call
from ircheck.ir.dtypes import DTYPES, Array
from ircheck.ir.runs import Trap
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import INT, INTS, Attribute, one_of, optional
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.hazards import CAST_RANGE, UNCHECKED_READ, UNREAD_INDEX
from ircheck.ops.layout import BEYOND_ANY_SIZE, MARGIN, distinct_axes, need_integers, need_rank, replaced
from ircheck.ops.seeds import (
    TINY_RANK,
    alone,
    any_axis,
    index_dtype,
    least_size,
    ranked,
    room,
    small_size,
    some_axes,
)
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of


def _places(indices: Array, size: int, mode: str) -> Array:
    """Indices into an axis, as int64, for a result that is not empty."""
    wide = indices if indices.dtype == np.uint64 else indices.astype(np.int64)
    if size == 0 or (mode == "fast" and ((wide < 0) | (wide >= size)).any()):
        raise Trap("index-out-of-range")
    inside = wide % size if mode == "wrap" else np.minimum(np.maximum(wide, 0), size - 1)
    return np.asarray(inside, np.int64)


def checked_place(index: Scalar, size: Scalar, mode: str) -> Scalar:
    wide = index if index.dtype == "uint64" else index.to("int64")
    limit = size.to(wide.dtype)
    index.domain.require((wide >= 0) & (wide < limit) if mode == "fast" else size > 0, "index-out-of-range")
    if mode == "wrap":
        wide = (wide % limit + limit) % limit
    elif mode == "clip":
        wide = wide.combine("max", 0).combine("min", limit - 1)
    return wide.to("int64")


def _take_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    (x, indices), shared = operands, attrs["batch_dims"]
    need_integers(indices, "indices")
    axis = 0 if attrs["axis"] is None else axis_of(attrs["axis"], len(x.shape))
    if shared > min(axis, len(indices.shape)):
        raise OperatorError(f"needs batch_dims to be at most the axis and the rank of indices, got {shared}")
    if attrs["axis"] is None:
        return TensorType(indices.shape, x.dtype)
    batch = [checks.equal(x.shape[i], indices.shape[i], "the batch dimensions") for i in range(shared)]
    return TensorType((*batch, *x.shape[shared:axis], *indices.shape[shared:], *x.shape[axis + 1 :]), x.dtype)


def _take(operands: Arrays, attrs: Attrs) -> Array:
    (x, indices), shared = operands, attrs["batch_dims"]
    x, axis = (x.reshape(-1), 0) if attrs["axis"] is None else (x, attrs["axis"] % x.ndim)
    shape = replaced(x.shape, axis, *indices.shape[shared:])
    result = np.empty(shape, x.dtype)
    if result.size:
        places = _places(indices, x.shape[axis], attrs["mode"])
        for batch in np.ndindex(x.shape[:shared]) if shared else [()]:
            result[batch] = x[batch].take(places[batch], axis - shared)
    return result


def _compute_take(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    (x, indices), shared, mode = operands, attrs["batch_dims"], attrs["mode"]
    if attrs["axis"] is None:
        size = x.size()
        return domain.tabulate_flat(
            shape, x.dtype, lambda at: x.load(checked_place(indices.load(at), size, mode))
        )
    axis = attrs["axis"] % len(x.shape)
    after = axis + len(indices.shape) - shared

    def element(index: Index) -> Scalar:
        place = checked_place(indices.at(index[:shared] + index[axis:after]), x.shape[axis], mode)
        return x.at((*index[:axis], place, *index[after:]))

    return domain.tabulate(shape, x.dtype, element)


def _take_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
    indices = operands[1]
    if indices.itemsize >= 4 and indices.size and not -(2**30) < indices.min() <= indices.max() < 2**30:
        yield CAST_RANGE
    if indices.size and not np.size(result):
        size = operands[0].size if attrs["axis"] is None else operands[0].shape[attrs["axis"]]
        if not size or (attrs["mode"] == "fast" and not 0 <= indices.min() <= indices.max() < size):
            yield UNREAD_INDEX


def _indexable(x: TensorType, axes: Sequence[int]) -> TensorType:
    """An index into an empty axis would trap."""
    return TensorType(tuple([dim or int(axis in axes) for axis, dim in enumerate(x.shape)]), x.dtype)


def _valid_indices(size: Dim) -> tuple[int, int]:
    return 0, min(least_size(size), 128) - 1


def _pick_take(choose: Choices, seed: TensorType) -> Pick:
    rank = len(seed.shape)
    axis = None if rank == 0 or choose.chance(0.2) else any_axis(choose, rank)
    x = _indexable(seed, range(rank) if axis is None else [axis % rank])
    kept = () if axis is None else replaced(x.shape, axis % rank)
    shared = choose.between(1, axis % rank) if axis and axis % rank and choose.chance(0.25) else 0
    sizes: list[Dim] = []
    for _ in range(min(choose.one_of((1, 1, 0, 2)), TINY_RANK - len(kept))):
        sizes.append(small_size(choose, room([*kept, *sizes])))
    mode = choose.one_of(("clip", "wrap", "fast"))
    indices = TensorType((*x.shape[:shared], *sizes), index_dtype(choose))
    in_range = _valid_indices(max(map(least_size, x.shape), default=1) if axis is None else x.shape[axis])
    wanted = Wanted(indices, in_range) if mode == "fast" else Wanted(indices)
    return Pick((Wanted(x), wanted), {"axis": axis, "mode": mode, "batch_dims": shared})


declare(
    Operator(
        name="take",
        family="index",
        summary="Replaces an axis by the shape of indices, and reads x there; `None` flattens x first. The "
        'first `batch_dims` axes are shared. `"clip"` clamps an index (so -1 is the first element), `"wrap"` '
        'takes its floor modulo, and in `"fast"` mode one out of range traps with `index-out-of-range`, as '
        "any read of an empty axis does. An empty result reads nothing, and never traps.",
        arguments=("x", "indices"),
        dtypes=DTYPES,
        attributes=(
            Attribute("axis", optional(INT), None),
            Attribute("mode", one_of("clip", "wrap", "fast"), "clip"),
            Attribute("batch_dims", MARGIN, 0),
        ),
        rule=_take_rule,
        reference=_take,
        compute=_compute_take,
        hazards=_take_hazards,
        pick=_pick_take,
    )
)


def _gather_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x, indices = operands
    axis = axis_of(attrs["axis"], len(x.shape))
    need_integers(indices, "indices")
    need_rank(indices, len(x.shape), "indices")
    shape = [
        dim if each == axis else checks.equal(dim, x.shape[each], f"the sizes of axis {each}")
        for each, dim in enumerate(indices.shape)
    ]
    return TensorType(tuple(shape), x.dtype)


def _gather(operands: Arrays, attrs: Attrs) -> Array:
    (x, indices), axis = operands, attrs["axis"]
    if not indices.size:
        return np.empty(indices.shape, x.dtype)
    return np.take_along_axis(x, _places(indices, x.shape[axis], "fast"), axis)


def _compute_gather(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    (x, indices), axis = operands, attrs["axis"] % len(shape)

    def element(index: Index) -> Scalar:
        return x.at(replaced(index, axis, checked_place(indices.at(index), x.shape[axis], "fast")))

    return domain.tabulate(shape, x.dtype, element)


def pick_gather(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    axis = any_axis(choose, len(x.shape))
    at = axis % len(x.shape)
    x = _indexable(x, [at])
    shape = replaced(x.shape, at, small_size(choose, room(replaced(x.shape, at))))
    indices = Wanted(TensorType(shape, index_dtype(choose)), _valid_indices(x.shape[at]))
    return Pick((Wanted(x), indices), {"axis": axis})


declare(
    Operator(
        name="gather",
        family="index",
        summary="Reads x along an axis at each of the indices, whose other dimensions equal x's. A negative "
        "index, or one past the end, traps with `index-out-of-range`.",
        arguments=("x", "indices"),
        dtypes=DTYPES,
        attributes=(Attribute("axis", INT),),
        rule=_gather_rule,
        reference=_gather,
        compute=_compute_gather,
        pick=pick_gather,
    )
)


class _Slice(NamedTuple):
    """One axis of a `strided_slice`. With a `length`, the slice is cut short after that many elements."""

    begin: int
    end: int
    stride: int
    length: int | None = None


def slices_of(attrs: Attrs, rank: int) -> dict[int, _Slice]:
    lists = [attrs["begin"], attrs["end"], attrs["strides"]]
    axes = attrs["axes"]
    if axes is None:
        axes = range(max(map(len, lists)))
        if len(axes) > rank:
            raise OperatorError(f"has bounds for {len(axes)} axes, in a tensor of rank {rank}")
    elif min(axes, default=0) < 0 or max(map(len, lists)) > len(axes):
        raise OperatorError(f"needs a non-negative axis for each of its bounds, got axes={list(axes)}")

    def entry(values: Sequence[int], number: int, default: int) -> int:
        value = values[number] if number < len(values) else default
        return max(-BEYOND_ANY_SIZE, min(value, BEYOND_ANY_SIZE))

    slices = {}
    for number, axis in enumerate(distinct_axes(axes, rank)):
        if attrs["slice_mode"] == "size":
            length = entry(attrs["end"], number, -1)
            begin = entry(attrs["begin"], number, 0)
            slices[axis] = _Slice(begin, BEYOND_ANY_SIZE, 1, None if length < 0 else length)
            continue
        stride = entry(attrs["strides"], number, 1)
        if stride == 0:
            raise OperatorError("needs strides other than 0")
        far = BEYOND_ANY_SIZE if stride > 0 else -BEYOND_ANY_SIZE
        slices[axis] = _Slice(entry(attrs["begin"], number, -far), entry(attrs["end"], number, far), stride)
    return slices


def _clamped(bound: int, size: Dim, stride: int) -> Dim:
    """Where a bound falls: from 0 to the size, or from -1 to the last element if the slice runs back."""
    first = 0 if stride > 0 else -1
    # These hold for every size, which keeps a named dimension in the result.
    if bound == -BEYOND_ANY_SIZE or (bound == 0 and stride > 0):
        return first
    if bound == BEYOND_ANY_SIZE or (bound == -1 and stride < 0):
        return size + first
    return dim_call("max", size + bound, first) if bound < 0 else dim_call("min", size + first, bound)


def _slice_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    shape = list(operands[0].shape)
    for axis, (begin, end, stride, length) in slices_of(attrs, len(shape)).items():
        span = _clamped(end, shape[axis], stride) - _clamped(begin, shape[axis], stride)
        span = span if stride > 0 else 0 - span
        checks.at_least(span, 0, f"the distance from begin to end on axis {axis}")
        count = dim_call("floordiv", span + (abs(stride) - 1), abs(stride))
        shape[axis] = count if length is None else dim_call("min", count, length)
    return TensorType(tuple(shape), operands[0].dtype)


def _strided_slice(operands: Arrays, attrs: Attrs) -> Array:
    x = operands[0][...]
    for axis, (begin, end, stride, length) in slices_of(attrs, x.ndim).items():
        before = (slice(None),) * axis
        x = x[(*before, slice(begin, end, stride))][(*before, slice(length))]
    return x


def _compute_slice(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x = operands[0]
    walks = {}
    for axis, (begin, _, stride, _) in slices_of(attrs, len(shape)).items():
        size = x.shape[axis]
        # A start that the other clamp would move belongs to an empty slice.
        start = size + begin if begin < 0 else domain.index(begin)
        walks[axis] = (start.combine("max", 0) if stride > 0 else start.combine("min", size - 1), stride)

    def element(index: Index) -> Scalar:
        places = list(index)
        for axis, (start, stride) in walks.items():
            places[axis] = start + index[axis] * stride
        return x.at(places)

    return domain.tabulate(shape, x.dtype, element)


def _slice_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
    shape = operands[0].shape
    axes = range(len(shape)) if attrs["axes"] is None else attrs["axes"]
    if any(
        not -shape[axis] <= begin < shape[axis] for axis, begin in zip(axes, attrs["begin"], strict=False)
    ):
        yield UNCHECKED_READ


_TO_THE_END = 2**31 - 1
# Each (begin, end, stride) suits every size from 1 up.
_RANGES = (
    (0, 2, 1),
    (1, _TO_THE_END, 1),
    (0, -1, 1),
    (-2, _TO_THE_END, 1),
    (0, _TO_THE_END, 1),
    (0, _TO_THE_END, 2),
    (1, _TO_THE_END, 2),
    (0, _TO_THE_END, 3),
    (-1, -_TO_THE_END, -1),
    (_TO_THE_END, 0, -2),
    (1, 1, 1),
)


def _pick_range(choose: Choices, size: Dim, stride: int) -> tuple[int, int, int]:
    if not isinstance(size, int) or not size:
        return choose.one_of(_RANGES)
    first = choose.below(size) if choose.chance(0.55) else 0
    last = choose.between(first, size - 1) if choose.chance(0.55) else size - 1
    begin, end = (first, last + 1) if stride > 0 else (last, first - 1)
    if choose.chance(0.04):
        end = begin
    if end < 0:
        end = choose.one_of((-_TO_THE_END, -size - 1))
    elif choose.chance(0.25):
        end = end - size if end < size else choose.one_of((_TO_THE_END, size + 2))
    return begin - size if choose.chance(0.15) else begin, end, stride


def _pick_slice(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    rank, listed = len(x.shape), choose.chance(0.6)
    axes = some_axes(choose, rank) if listed else range(choose.one_of((rank, choose.between(1, rank))))
    steps = (1, 2, -1, 3, -2, 1) if choose.chance(0.4) else (1,)
    ranges = [_pick_range(choose, x.shape[axis], choose.one_of(steps)) for axis in axes]
    sized = choose.chance(0.1)
    if sized:
        ranges = [(choose.below(2), choose.one_of((1, 2, -1, 3)), 1) for _ in axes]
    begin, end, strides = zip(*ranges, strict=True)
    bounds = {"begin": begin, "end": end, "strides": strides, "axes": tuple(axes) if listed else None}
    if set(strides) == {1} and choose.chance(0.1):
        bounds["strides"] = ()
    return alone(x, **bounds, slice_mode="size" if sized else "end")


declare(
    Operator(
        name="strided_slice",
        family="index",
        summary="Python's slices, clamped to the axis; axes that are left out stay whole. A begin beyond its "
        'end is refused, or traps with `shape-mismatch`. In `"size"` mode `end` holds lengths (a negative '
        "one takes the rest) and strides are ignored.",
        arguments=("x",),
        dtypes=DTYPES,
        attributes=(
            Attribute("begin", INTS),
            Attribute("end", INTS),
            Attribute("strides", INTS, (), always_written=True),
            Attribute("axes", optional(INTS), None, always_written=True),
            Attribute("slice_mode", one_of("end", "size"), "end"),
        ),
        rule=_slice_rule,
        reference=_strided_slice,
        compute=_compute_slice,
        hazards=_slice_hazards,
        pick=_pick_slice,
    )
)
