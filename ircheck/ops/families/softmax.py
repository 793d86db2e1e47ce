"""Softmax and its logarithm, which subtract each lane's maximum so that nothing overflows."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import FORMATS, FloatFormat, finite_magnitude, sum_error, widened
from ircheck.ops.attributes import INT, Attribute
from ircheck.ops.declaration import Arrays, Operator, Pick, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.families.statistical import sum_rows
from ircheck.ops.layout import Lanes
from ircheck.ops.seeds import alone, any_axis, ranked
from ircheck.ops.shapes import ShapeChecks, axis_of


class _Shifted(NamedTuple):
    """x less its maximum, the exponentials of that, and their sum, in float64."""

    gaps: Array
    powers: Array
    total: Array
    axis: int


def _summed(powers: Array, axis: int) -> Array:
    return np.expand_dims(sum_rows(np.moveaxis(powers, axis, -1)), axis)


def _shifted(x: Array, axis: int) -> _Shifted:
    gaps = widened(x)
    gaps -= gaps.max(axis, keepdims=True, initial=-np.inf)
    powers = np.exp(gaps)
    return _Shifted(gaps, powers, _summed(powers, axis), axis)


def _rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    axis_of(attrs["axis"], len(operands[0].shape))
    return operands[0]


def _pick(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    return alone(x, axis=any_axis(choose, len(x.shape)))


def _declare(
    name: str,
    summary: str,
    *,
    finish: Callable[[_Shifted], Array],
    finish_scalar: Callable[[Scalar, Scalar], Scalar],
    finish_error: Callable[[_Shifted, Array, FloatFormat], Array],
    needs_static_result: bool = False,
) -> None:
    """`finish_scalar` gets a gap and the total; the error also gets how far the total's logarithm drifts."""

    def reference(operands: Arrays, attrs: Attrs) -> Array:
        return finish(_shifted(operands[0], attrs["axis"])).astype(operands[0].dtype)

    def compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
        dtype, lanes = operands[0].dtype, Lanes(operands[0], attrs["axis"])

        def top(lane: Scalar) -> Scalar:
            read, least = lanes.reader(lane), domain.constant(-math.inf, dtype)
            return domain.fold(lanes.length, (least,), lambda i, best: (best[0].combine("max", read(i)),))[0]

        tops = lanes.summarize(top)

        def gap(lane: Scalar, place: Scalar) -> Scalar:
            return lanes.reader(lane)(place) - tops.load(lane)

        totals = lanes.summarize(
            lambda lane: domain.total((lanes.length,), dtype, lambda i: gap(lane, i[0]).apply("exp"))
        )
        return lanes.tabulate(shape, dtype, lambda lane, i: finish_scalar(gap(lane, i), totals.load(lane)))

    def error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
        shifted, dtype = _shifted(operands[0], attrs["axis"]), dtype_of(result)
        # Rounding a gap g moves its term by g / exp(g) roundings of the total, which is less than one.
        roundings = 2 * result.shape[attrs["axis"]] + FORMATS[dtype].library_ulps
        drift = np.log1p(sum_error(shifted.total, roundings, dtype) / shifted.total)
        bound = finish_error(shifted, drift, FORMATS[dtype])
        return np.where(np.isnan(shifted.total), 0.0, np.where(np.isnan(bound), np.inf, bound))

    declare(
        Operator(
            name=name,
            family="nn",
            summary=summary,
            arguments=("x",),
            dtypes=FLOATS,
            attributes=(Attribute("axis", INT, -1),),
            rule=_rule,
            reference=reference,
            compute=compute,
            error=error,
            needs_static_result=needs_static_result,
            pick=_pick,
        )
    )


def _softmax(shifted: _Shifted) -> Array:
    return np.asarray(shifted.powers / shifted.total)


def _softmax_error(shifted: _Shifted, drift: Array, form: FloatFormat) -> Array:
    roundings = form.library_ulps + 2
    # The exponential of a gap below -1000 is 0 in every dtype, however the gap was rounded.
    growth = np.expm1(drift + form.epsilon * (np.minimum(-shifted.gaps, 1000) + roundings))
    return np.asarray(_softmax(shifted) * growth + roundings * form.least)


_declare(
    "nn.softmax",
    "exp(x) over its sum along an axis, safe for large inputs. -inf gives 0, and a lane that holds inf or "
    "NaN, or only -inf, gives NaN.",
    finish=_softmax,
    finish_scalar=lambda gap, total: gap.apply("exp") / total,
    finish_error=_softmax_error,
)


def _log_softmax(shifted: _Shifted) -> Array:
    """The greatest power is 1, and adding the others to it would round them away."""
    is_top = shifted.gaps == 0
    rest = _summed(np.where(is_top, 0, shifted.powers), shifted.axis)
    return np.asarray(shifted.gaps - np.log1p(rest + (is_top.sum(shifted.axis, keepdims=True) - 1)))


def _log_softmax_error(shifted: _Shifted, drift: Array, form: FloatFormat) -> Array:
    gaps, logarithm = finite_magnitude(shifted.gaps), np.log(shifted.total)
    bound = drift + 2 * form.epsilon * gaps + (form.library_ulps + 2) * form.epsilon * (logarithm + drift)
    return np.where(gaps + logarithm + bound < form.largest, bound, np.inf)


_declare(
    "nn.log_softmax",
    "The logarithm of `nn.softmax`, which stays finite where that underflows.",
    finish=_log_softmax,
    finish_scalar=lambda gap, total: gap - total.apply("log"),
    needs_static_result=True,
    finish_error=_log_softmax_error,
)
