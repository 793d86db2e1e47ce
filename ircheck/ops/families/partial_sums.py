"""Sums that keep more than a reduction does: running totals, and the reverse of broadcasting."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import dim_product
from ircheck.ir.dtypes import NUMERIC, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import finite_magnitude, sum_error
from ircheck.ops.attributes import FLAG, INT, Attribute, Kind, one_of, optional
from ircheck.ops.declaration import EVERY_AXIS, Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, State, Tensor
from ircheck.ops.elementwise import one_dtype
from ircheck.ops.families.datatype import DTYPE_OR_SAME, cast_hazards, convert
from ircheck.ops.families.statistical import sum_hazards, sum_rows, sum_rows_error
from ircheck.ops.hazards import EMPTY_REDUCTION
from ircheck.ops.seeds import any_axis
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

_SCAN_KEY = "relay.attrs.ScanopAttrs"
# TVM's printer writes None for a flag that was left out.
_FLAG_OR_NONE = Kind(FLAG.description, optional(FLAG).accepts, bool)


def _cumsum_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x = operands[0]
    if attrs["dtype"] == "bool":
        raise OperatorError("cannot accumulate in bool")
    if attrs["axis"] is None:
        return TensorType((dim_product(x.shape),), attrs["dtype"] or x.dtype)
    axis_of(attrs["axis"], len(x.shape))
    return TensorType(x.shape, attrs["dtype"] or x.dtype)


def _cumsum_terms(x: Array, attrs: Attrs) -> Array:
    """x in the result's type, with the axis to sum along swapped with the last."""
    terms = convert(x, attrs["dtype"] or dtype_of(x))
    return terms.reshape(-1) if attrs["axis"] is None else terms.swapaxes(attrs["axis"], -1)


def _running(terms: Array, attrs: Attrs) -> Array:
    totals = np.cumsum(terms, axis=-1, dtype=terms.dtype)
    if attrs["exclusive"]:
        totals = np.concatenate([np.zeros_like(totals[..., :1]), totals[..., :-1]], axis=-1)
    return totals.swapaxes(attrs["axis"] or 0, -1)


def _cumsum_reference(operands: Arrays, attrs: Attrs) -> Array:
    return _running(_cumsum_terms(operands[0], attrs), attrs)


def _cumsum_compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x = operands[0]
    axis, dtype = (attrs["axis"] or 0) % len(shape), attrs["dtype"] or x.dtype
    zero = domain.constant(0, dtype)
    result = domain.tabulate_flat(shape, dtype, lambda i: zero)
    outer, inner = domain.product(shape[:axis]), domain.product(shape[axis + 1 :])

    def scan(line: Index, unused: State) -> State:
        def step(i: Scalar, before: State) -> State:
            position = (line[0] * shape[axis] + i) * inner + line[1]
            after = before[0] + x.load(position).to(dtype)
            domain.store(result, position, before[0] if attrs["exclusive"] else after)
            return (after,)

        domain.fold(shape[axis], (zero,), step)
        return ()

    domain.fold_over((outer, inner), (), scan)
    return result


def _cumsum_error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
    terms = _cumsum_terms(operands[0], attrs)
    return sum_error(_running(finite_magnitude(terms), attrs), terms.shape[-1], dtype_of(result))


def _cumsum_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterable[str]:
    terms = _cumsum_terms(operands[0], attrs)
    return [*cast_hazards(operands[0], dtype_of(terms)), *sum_hazards(terms)]


def _pick_cumsum(choose: Choices, seed: TensorType) -> Pick:
    attrs: dict[str, Any] = {
        "axis": any_axis(choose, len(seed.shape)) if seed.shape and choose.chance(0.8) else None,
        "exclusive": choose.chance(0.3),
        "dtype": choose.one_of(("int32", "float32")) if choose.chance(0.1) else None,
    }
    return Pick((Wanted(seed),), attrs)


declare(
    Operator(
        name="cumsum",
        family="statistical",
        summary=(
            "Running sums along `axis`, or of x flattened, after a cast to `dtype`. "
            "With `exclusive`, each leaves out its own element."
        ),
        arguments=("x",),
        dtypes=NUMERIC,
        attributes=(
            Attribute("axis", optional(INT), None),
            Attribute("dtype", DTYPE_OR_SAME, None),
            Attribute("exclusive", _FLAG_OR_NONE, False),
            Attribute("attrs_type_key", one_of(_SCAN_KEY), _SCAN_KEY, always_written=True),
        ),
        rule=_cumsum_rule,
        reference=_cumsum_reference,
        compute=_cumsum_compute,
        pick=_pick_cumsum,
        error=_cumsum_error,
        hazards=_cumsum_hazards,
    )
)


def _collapse_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    one_dtype(operands)
    x, like = operands
    if len(like.shape) > len(x.shape):
        raise OperatorError(f"cannot collapse rank {len(x.shape)} to rank {len(like.shape)}")
    for size, stretched in zip(x.shape, checks.broadcast([like.shape, x.shape]), strict=True):
        checks.equal(size, stretched, "the sizes of x and of `like` broadcast to it")
    return like


def _collapse_rows(operands: Arrays) -> Array:
    """x in the shape of `like`, plus a last axis with all that sums to one element."""
    x, like = operands
    padded = (1,) * (x.ndim - like.ndim) + like.shape
    summed = [axis for axis, size in enumerate(padded) if size == 1]
    kept = [axis for axis, size in enumerate(padded) if size != 1]
    return x.transpose(kept + summed).reshape(*like.shape, x.size // max(like.size, 1))


def _collapse_compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x = operands[0]
    added = len(x.shape) - len(shape)
    stretched = [own.eq(1).select(size, 1) for own, size in zip(shape, x.shape[added:], strict=True)]

    def element(index: Index) -> Scalar:
        # On each axis, either the result's index or the sum's is always 0.
        def term(inner: Index) -> Scalar:
            return x.at([*inner[:added], *[i + j for i, j in zip(index, inner[added:], strict=True)]])

        return domain.total((*x.shape[:added], *stretched), x.dtype, term)

    return domain.tabulate(shape, x.dtype, element)


def _pick_collapse(choose: Choices, seed: TensorType) -> Pick:
    kept = seed.shape[choose.below(len(seed.shape) + 1) :]
    like = TensorType(tuple([1 if choose.chance(0.4) else dim for dim in kept]), seed.dtype)
    return Pick((Wanted(seed), Wanted(like)))


declare(
    Operator(
        name="collapse_sum_like",
        family="statistical",
        summary="Sums the axes that broadcasting `like` to x would add or stretch.",
        arguments=("x", "like"),
        dtypes=NUMERIC,
        rule=_collapse_rule,
        reference=lambda operands, attrs: sum_rows(_collapse_rows(operands)),
        compute=_collapse_compute,
        pick=_pick_collapse,
        error=lambda operands, attrs, result: sum_rows_error(_collapse_rows(operands)),
        hazards=lambda operands, attrs, result: sum_hazards(_collapse_rows(operands)),
        empty_hazard=EMPTY_REDUCTION,
        needs_static_result=True,
        broadcast_axes=EVERY_AXIS,
    )
)
