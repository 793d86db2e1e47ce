"""Sums, products, means and extremes over some axes of a tensor."""

import functools
import math
import operator
from collections.abc import Iterable, Sequence

import numpy as np

from ircheck.ir.dtypes import BOOL, DTYPES, FLOATS, INTEGER_RANGE, NUMERIC, SIGNED, Array, dtype_of
from ircheck.ir.runs import Trap
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import FORMATS, finite_magnitude, sum_error, widened
from ircheck.ops.declaration import EVERY_AXIS
from ircheck.ops.domain import Index, Scalar, State
from ircheck.ops.elementwise import WIDE_INTEGERS, exceeds, has_nan, one_dtype
from ircheck.ops.families.datatype import convert
from ircheck.ops.hazards import CAST_RANGE, EMPTY_EXTREME, NAN_ORDER, REDUCTION_LIMIT, WIDE_OVERFLOW
from ircheck.ops.reduction import Row, reduced_shape, reduction
from ircheck.ops.shapes import OperatorError, ShapeChecks

_MANY_TERMS = 1 << 12


def _comparable(x: Array) -> Array:
    """NumPy does not order the NaNs of bfloat16 as it does others."""
    return widened(x) if dtype_of(x) in FLOATS else x


def _accumulate(function: np.ufunc, rows: Array) -> Array:
    """From left to right, rounding at each step as TVM does. `reduce` would pair terms up, or widen them."""
    start = np.full((*rows.shape[:-1], 1), function.identity, rows.dtype)
    return function.accumulate(np.concatenate([start, rows], axis=-1), axis=-1, dtype=rows.dtype)[..., -1]


def sum_rows(rows: Array) -> Array:
    if (
        rows.size > _MANY_TERMS
        and rows.size >= 16 * rows.shape[-1]
        and rows.dtype in (np.float32, np.float64)
    ):
        # Along any axis but the last in memory, `reduce` also goes from left to right, and is quicker.
        return np.asarray(np.add.reduce(np.ascontiguousarray(np.moveaxis(rows, -1, 0)), initial=0.0))
    return _accumulate(np.add, rows)


def sum_hazards(rows: Array) -> Iterable[str]:
    """Whether some order of summing the last axis overflows."""
    if dtype_of(rows) in WIDE_INTEGERS:
        parts = [part(rows, 0).astype(object).sum(axis=-1) for part in (np.maximum, np.minimum)]
        if exceeds(parts, dtype_of(rows)):
            yield WIDE_OVERFLOW


def sum_rows_error(rows: Array, more_roundings: int = 0) -> Array:
    return sum_error(finite_magnitude(rows).sum(axis=-1), rows.shape[-1] + more_roundings, dtype_of(rows))


reduction(
    "sum",
    summary="The sum, in x's dtype and in any order. Integers wrap, and an empty sum is 0.",
    dtypes=NUMERIC,
    reference=sum_rows,
    element=Row.total,
    error=sum_rows_error,
    hazards=sum_hazards,
)


def _prod_error(rows: Array) -> Array:
    form, count = FORMATS[dtype_of(rows)], rows.shape[-1]
    growth = form.growth(count)
    sizes = np.where(np.isfinite(rows), np.abs(widened(rows)), 1.0)
    # In some order, a partial product is as large as `highest`, or as small as `lowest`.
    highest = np.maximum(sizes, 1).prod(axis=-1) * (1 + growth)
    lowest = np.where(sizes > 0, np.minimum(sizes, 1), 1).prod(axis=-1) / (1 + growth)
    bound = growth * (1 + growth) * sizes.prod(axis=-1) + 2 * count * (form.least * highest)
    zero_times_infinity = np.isinf(rows).any(axis=-1) & (lowest < form.least_normal)
    return np.where((highest >= form.largest) | zero_times_infinity, np.inf, bound)


def _prod_hazards(rows: Array) -> Iterable[str]:
    dtype = dtype_of(rows)
    if dtype in WIDE_INTEGERS:
        highest = np.maximum(np.abs(widened(rows)), 1).prod(axis=-1)
        if (highest >= INTEGER_RANGE[dtype][1] * (1 - 1e-9)).any():
            yield WIDE_OVERFLOW


reduction(
    "prod",
    summary="The product, in x's dtype and in any order. Integers wrap, and an empty product is 1.",
    dtypes=NUMERIC,
    reference=functools.partial(_accumulate, np.multiply),
    element=lambda row: row.fold(1, operator.mul),
    error=_prod_error,
    hazards=_prod_hazards,
)


def _not_empty(seed: TensorType, axes: tuple[int, ...]) -> list[TensorType]:
    shape = [1 if dim == 0 and axis in axes else dim for axis, dim in enumerate(seed.shape)]
    return [TensorType(tuple(shape), seed.dtype)]


def _divided(total: Array, count: int) -> Array:
    return np.asarray(total / convert(np.array(count), dtype_of(total)))


def _mean_reference(rows: Array) -> Array:
    count = rows.shape[-1]
    if dtype_of(rows) in FLOATS:
        return _divided(sum_rows(rows), count)
    total = sum_rows(rows).astype(np.int64 if dtype_of(rows) in SIGNED else np.uint64)
    if total.size and not count:
        raise Trap("division-by-zero")
    return np.asarray((total - np.fmod(total, count)) // count).astype(rows.dtype)


def _mean_element(row: Row) -> Scalar:
    if row.dtype in FLOATS:
        return row.total() / row.count().to(row.dtype)
    row.domain.require(row.count().ne(0), "division-by-zero")
    wide = "int64" if row.dtype in SIGNED else "uint64"
    return (row.total().to(wide) / row.count().to(wide)).to(row.dtype)


def _mean_hazards(rows: Array) -> Iterable[str]:
    yield from sum_hazards(rows)
    if dtype_of(rows) not in FLOATS and exceeds(rows.shape[-1], dtype_of(rows)):
        yield CAST_RANGE


reduction(
    "mean",
    summary="`sum` over the count, toward zero on integers. An empty mean is NaN, or traps on integers.",
    dtypes=NUMERIC,
    operands_for=lambda x, axes: [x] if x.dtype in FLOATS else _not_empty(x, axes),
    reference=_mean_reference,
    element=_mean_element,
    error=lambda rows: sum_rows_error(rows, 2) / max(rows.shape[-1], 1),
    hazards=_mean_hazards,
)


def _check_mean(checks: ShapeChecks, operands: Sequence[TensorType], axes: tuple[int, ...]) -> None:
    one_dtype(operands)
    x, mean = operands
    if len(mean.shape) != len(x.shape):
        message = f"needs a mean of rank {len(x.shape)}, like x, got rank {len(mean.shape)}"
        raise OperatorError(message, hint="take the mean with keepdims=True")
    for got, kept in zip(mean.shape, reduced_shape(x.shape, axes, keepdims=True), strict=True):
        checks.equal(got, kept, "the sizes of the mean and of x, reduced with keepdims=True,")


def _variance_reference(rows: Array, mean: Array, unbiased: bool) -> Array:
    return _divided(sum_rows(np.square(rows - mean)), max(rows.shape[-1] - unbiased, 0))


def _variance_element(row: Row, mean: Row, unbiased: bool) -> Scalar:
    centre = mean.at((row.domain.index(0),) * len(mean.extents))

    def square(index: Index) -> Scalar:
        distance = row.at(index) - centre
        return distance * distance

    divisor = (row.count() - int(unbiased)).combine("max", 0)
    return row.domain.total(row.extents, row.dtype, square) / divisor.to(row.dtype)


def _variance_error(rows: Array, mean: Array, unbiased: bool) -> Array:
    total = np.square(widened(rows) - widened(mean)).sum(axis=-1)
    bound = sum_error(np.where(np.isnan(total), 0.0, total), rows.shape[-1] + 5, dtype_of(rows))
    # With a divisor of 0, whether the squares underflow decides between inf and NaN.
    return bound / max(rows.shape[-1] - unbiased, 0)


reduction(
    "variance",
    summary="The mean of (x - mean)², from the mean given with kept axes. `unbiased` divides by n - 1.",
    arguments=("x", "mean"),
    dtypes=FLOATS,
    flag="unbiased",
    check=_check_mean,
    operands_for=lambda x, axes: [x, TensorType(reduced_shape(x.shape, axes, keepdims=True), x.dtype)],
    reference=_variance_reference,
    element=_variance_element,
    error=_variance_error,
    broadcast_axes=EVERY_AXIS,
)
reduction(
    "all",
    summary="Whether every element is true, as it is of none.",
    dtypes=BOOL,
    reference=lambda rows: np.logical_and.reduce(rows, axis=-1),
    element=lambda row: row.fold(True, operator.and_),
)
reduction(
    "any",
    summary="Whether some element is true.",
    dtypes=BOOL,
    reference=lambda rows: np.logical_or.reduce(rows, axis=-1),
    element=lambda row: row.fold(False, operator.or_),
    needs_static_result=True,
)


def _worst(dtype: str, greatest: bool) -> int | float:
    """The value that any other beats."""
    low, high = (-math.inf, math.inf) if dtype in FLOATS else INTEGER_RANGE.get(dtype, (False, True))
    return low if greatest else high


def _extreme_reference(greatest: bool, rows: Array) -> Array:
    function = np.maximum if greatest else np.minimum
    best: Array = function.reduce(_comparable(rows), axis=-1, initial=_worst(dtype_of(rows), greatest))
    if dtype_of(rows) in FLOATS and np.count_nonzero(best) < best.size:
        winner = 0.0 if greatest else -0.0
        has_winner = ((rows == 0) & (np.signbit(rows) != greatest)).any(axis=-1)
        best = np.where(best == 0, np.where(has_winner, winner, -winner), best)
    return best.astype(rows.dtype)


def _extreme_hazards(greatest: bool, rows: Array, select_last_index: bool | None = None) -> Iterable[str]:
    dtype = dtype_of(rows)
    if has_nan(rows):
        yield NAN_ORDER
    best = _extreme_reference(greatest, rows)
    if dtype in FLOATS:
        at_limit = widened(best) * (-1 if greatest else 1) >= FORMATS[dtype].largest
    else:
        # Starting from the limit gives the right integer, but no index for it.
        at_limit = (best == _worst(dtype, greatest)) & (select_last_index is not None)
    if at_limit.any():
        yield REDUCTION_LIMIT


def _index_reference(greatest: bool, rows: Array, select_last_index: bool) -> Array:
    search = np.argmax if greatest else np.argmin
    if select_last_index:
        return np.asarray(rows.shape[-1] - 1 - search(_comparable(rows)[..., ::-1], axis=-1), np.int32)
    return np.asarray(search(_comparable(rows), axis=-1), np.int32)


def _index_element(greatest: bool, row: Row, select_last_index: bool) -> Scalar:
    def beats(x: Scalar, y: Scalar) -> Scalar:
        ordered = x > y if greatest else x < y
        return ordered | (x.ne(x) & y.eq(y)) if x.dtype in FLOATS else ordered

    def step(index: Index, state: State) -> State:
        (best, place), x = state, row.at(index)
        wins = ~beats(best, x) if select_last_index else beats(x, best)
        return wins.select(x, best), wins.select(row.domain.position(row.extents, index), place)

    start = (row.domain.constant(_worst(row.dtype, greatest), row.dtype), row.domain.index(0))
    return row.domain.fold_over(row.extents, start, step)[1].to("int32")


def _check_not_empty(checks: ShapeChecks, operands: Sequence[TensorType], axes: tuple[int, ...]) -> None:
    for axis in axes:
        checks.at_least(operands[0].shape[axis], 1, f"the size of axis {axis}")


def _extreme(*, greatest: bool) -> None:
    name, which, of_nothing = ("max", "greatest", "least") if greatest else ("min", "least", "greatest")
    reduction(
        name,
        summary=(
            f"The {which} element, or NaN if there is one. -0.0 is below 0.0. "
            f"An empty axis gives the dtype's {of_nothing} value, an infinity on floats."
        ),
        dtypes=DTYPES,
        reference=functools.partial(_extreme_reference, greatest),
        element=lambda row: row.fold(
            _worst(row.dtype, greatest), lambda x, y: x.combine("max" if greatest else "min", y)
        ),
        hazards=functools.partial(_extreme_hazards, greatest),
        empty_hazard=EMPTY_EXTREME,
    )
    reduction(
        f"arg{name}",
        summary=(
            f"The int32 row-major position of the first {which} element, or the last with "
            "`select_last_index`. NaN beats every number, the zeros tie, and an empty axis traps."
        ),
        dtypes=DTYPES,
        flag="select_last_index",
        result_dtype="int32",
        check=_check_not_empty,
        operands_for=_not_empty,
        reference=functools.partial(_index_reference, greatest),
        element=functools.partial(_index_element, greatest),
        hazards=functools.partial(_extreme_hazards, greatest),
    )


_extreme(greatest=True)
_extreme(greatest=False)
