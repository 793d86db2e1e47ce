"""Layers that centre and scale a tensor along an axis."""

from collections.abc import Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops.accuracy import FORMATS, sum_error, widened
from ircheck.ops.attributes import FLAG, FLOAT, INT, Attribute
from ircheck.ops.declaration import Arrays, Operator, Pick, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.elementwise import one_dtype
from ircheck.ops.families.datatype import convert
from ircheck.ops.families.statistical import sum_rows
from ircheck.ops.layout import Lanes, along, need_vector_along
from ircheck.ops.seeds import any_axis, ranked
from ircheck.ops.shapes import ShapeChecks

_ARGUMENTS = ("x", "gamma", "beta", "mean", "var")
_OPTIONS = (
    Attribute("epsilon", FLOAT, 1e-5),
    Attribute("center", FLAG, True),
    Attribute("scale", FLAG, True),
)
# A pick takes one of a few spellings, since each is a kernel of its own.
_EPSILONS = (1e-5, 1e-5, 1e-3, 0.125, 0.5)


def _rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    one_dtype(operands)
    for vector, name in zip(operands[1:], _ARGUMENTS[1:], strict=False):
        need_vector_along(checks, operands[0], attrs["axis"], vector, name)
    return operands[0]


def _pick(choose: Choices, seed: TensorType, *, statistics: bool) -> Pick:
    x = ranked(seed, 1)
    axis = any_axis(choose, len(x.shape))
    vector = TensorType((x.shape[axis],), x.dtype)
    given = (Wanted(vector), Wanted(vector, "positive")) if statistics else ()
    attrs = {"axis": axis, "epsilon": choose.one_of(_EPSILONS)}
    flags = {name: not choose.chance(0.25) for name in ("center", "scale")}
    return Pick((Wanted(x), Wanted(vector), Wanted(vector), *given), attrs | flags)


def _epsilon(x: Array, attrs: Attrs) -> Array:
    return convert(np.array(attrs["epsilon"]), dtype_of(x))


def _normalized(centred: Array, variance: Array, operands: Arrays, attrs: Attrs) -> Array:
    """Rounds each step to the dtype of `centred`."""
    x, dtype = operands[0], centred.dtype
    gamma, beta = [along(each, attrs["axis"], x.ndim).astype(dtype) for each in operands[1:3]]
    result: Array = centred / np.sqrt(variance + _epsilon(x, attrs).astype(dtype))
    result = result * gamma if attrs["scale"] else result
    return result + beta if attrs["center"] else result


def _normalized_scalar(
    centred: Scalar, variance: Scalar, place: Scalar, operands: Sequence[Tensor], attrs: Attrs
) -> Scalar:
    epsilon = centred.domain.constant(attrs["epsilon"], "float64").to(centred.dtype)
    result = centred / (variance + epsilon).apply("sqrt")
    result = result * operands[1].load(place) if attrs["scale"] else result
    return result + operands[2].load(place) if attrs["center"] else result


def _batch_norm(operands: Arrays, attrs: Attrs) -> tuple[Array, ...]:
    x = operands[0]
    mean, variance = [along(each, attrs["axis"], x.ndim) for each in operands[3:]]
    return (_normalized(x - mean, variance, operands, attrs), *operands[3:])


def _batch_norm_error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
    """Compilers fold the vectors into x * factor + shift, whose two terms can cancel."""
    x, dtype = operands[0], dtype_of(result)
    gamma, beta, mean, variance = [along(widened(each), attrs["axis"], x.ndim) for each in operands[1:]]
    gain = np.abs(gamma) if attrs["scale"] else 1.0
    inverse = 1 / np.sqrt(variance + _epsilon(x, attrs))
    terms = np.abs(widened(x)) + np.abs(mean)
    size = terms * (inverse * gain) + (np.abs(beta) if attrs["center"] else 0.0)
    bound = sum_error(size, 8, dtype) + FORMATS[dtype].least * (terms + gain)
    may_overflow = np.maximum(terms * np.maximum(inverse, 1), inverse * gain) >= FORMATS[dtype].largest / 2
    return np.where(may_overflow, np.inf, np.where(np.isnan(size), 0.0, bound))


def _compute_batch_norm(
    domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index
) -> tuple[Tensor, ...]:
    x, _, _, mean, variance = operands
    lanes = Lanes(x, attrs["axis"])

    def element(position: Scalar) -> Scalar:
        place = lanes.place_of(position)
        centred = x.load(position) - mean.load(place)
        return _normalized_scalar(centred, variance.load(place), place, operands, attrs)

    return domain.tabulate_flat(shape, x.dtype, element), mean, variance


declare(
    Operator(
        name="nn.batch_norm",
        family="nn",
        needs_static_result=True,
        summary="(x - mean) / sqrt(var + epsilon) * gamma + beta along an axis, rounded after each step, and "
        "then mean and var unchanged. `scale` and `center` switch gamma and beta off.",
        arguments=_ARGUMENTS,
        dtypes=("float32", "float64"),
        attributes=(Attribute("axis", INT, 1), *_OPTIONS),
        rule=lambda checks, xs, attrs: TupleType((_rule(checks, xs, attrs), *xs[3:])),
        reference=_batch_norm,
        compute=_compute_batch_norm,
        error=_batch_norm_error,
        pick=lambda choose, seed: _pick(choose, seed, statistics=True),
    )
)


def _mean(x: Array, axis: int) -> Array:
    """It adds in the order of `mean`, which inference simplification puts in its place."""
    return np.expand_dims(sum_rows(np.moveaxis(x, axis, -1)) / x.shape[axis], axis)


def _layer_norm(operands: Arrays, attrs: Attrs) -> Array:
    x, axis = widened(operands[0]), attrs["axis"]
    centred = x - _mean(x, axis)
    result = _normalized(centred, _mean(np.square(centred), axis), operands, attrs)
    return convert(result, dtype_of(operands[0]))


def _compute_layer_norm(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    dtype, lanes = operands[0].dtype, Lanes(operands[0], attrs["axis"])
    extents, count = (lanes.length,), lanes.length.to(dtype)
    means = lanes.summarize(
        lambda lane: domain.total(extents, dtype, lambda i: lanes.reader(lane)(*i)) / count
    )

    def centred(lane: Scalar, place: Scalar) -> Scalar:
        return lanes.reader(lane)(place) - means.load(lane)

    def variance(lane: Scalar) -> Scalar:
        def square(index: Index) -> Scalar:
            distance = centred(lane, *index)
            return distance * distance

        return domain.total(extents, dtype, square) / count

    variances = lanes.summarize(variance)
    return lanes.tabulate(
        shape,
        dtype,
        lambda lane, i: _normalized_scalar(centred(lane, i), variances.load(lane), i, operands, attrs),
    )


def _layer_norm_error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
    """Follows the least and the greatest value that each step can have."""
    x, axis, dtype = widened(operands[0]), attrs["axis"], dtype_of(result)
    form, count = FORMATS[dtype], x.shape[axis]

    def rounding(size: Array, roundings: int = 1) -> Array:
        return sum_error(size, roundings, dtype)

    def mean_error(terms: Array) -> Array:
        return np.asarray(rounding(terms.sum(axis, keepdims=True), count + 3) / count + form.least)

    distance = np.abs(x - _mean(x, axis))
    slack = mean_error(np.abs(x))
    slack = slack + rounding(distance + slack)
    near, far = np.maximum(distance - slack, 0), distance + slack

    epsilon = widened(_epsilon(result, attrs))
    spread = mean_error(np.square(far))
    spread = spread + rounding(_mean(np.square(far), axis) + spread + abs(epsilon))
    narrow = np.sqrt(_mean(np.square(near), axis) + epsilon - spread)
    wide = np.sqrt(_mean(np.square(far), axis) + epsilon + spread)

    greatest = far / narrow
    least = np.minimum((distance - slack) / narrow, (distance - slack) / wide)
    size = distance / np.sqrt(_mean(np.square(distance), axis) + epsilon)
    bound = np.maximum(greatest - size, size - least) + rounding(greatest, 2)

    gamma, beta = [np.abs(along(widened(each), axis, x.ndim)) for each in operands[1:]]
    if attrs["scale"]:
        size, bound = size * gamma, bound * gamma + rounding((size + bound) * gamma)
    if attrs["center"]:
        bound = bound + rounding(size + bound + beta)
    # An infinity or a NaN makes its whole lane NaN, however it is rounded.
    return np.where(np.isfinite(x).all(axis, keepdims=True), np.where(np.isnan(bound), np.inf, bound), 0.0)


declare(
    Operator(
        name="nn.layer_norm",
        family="nn",
        summary="The formula of `nn.batch_norm`, with the mean and the biased variance of each lane along "
        "the axis.",
        arguments=_ARGUMENTS[:3],
        dtypes=FLOATS,
        attributes=(Attribute("axis", INT, -1), *_OPTIONS),
        rule=_rule,
        reference=_layer_norm,
        compute=_compute_layer_norm,
        error=_layer_norm_error,
        pick=lambda choose, seed: _pick(choose, seed, statistics=False),
    )
)
