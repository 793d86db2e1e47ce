"""Converts between floats and integers that stand for them by a scale and a zero point."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Shape
from ircheck.ir.dtypes import Array
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import FORMATS
from ircheck.ops.attributes import INT, Attribute, one_of
from ircheck.ops.declaration import Arrays, Operator, Pick, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.elementwise import exceeds
from ircheck.ops.families.datatype import cast_hazards, convert
from ircheck.ops.families.unary import round_half_away
from ircheck.ops.hazards import CAST_RANGE, QUANTIZED_HALF, WIDE_OVERFLOW
from ircheck.ops.layout import Lanes, along, need_dtype, need_vector_along
from ircheck.ops.seeds import any_axis
from ircheck.ops.shapes import ShapeChecks

_QUANTIZED = ("int8", "uint8", "int16", "uint16", "int32")
_PARAMETERS = (("scale", "float32"), ("zero_point", "int32"))
_HALF_LIMIT = FORMATS["float16"].largest


def _rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x = operands[0]
    for parameter, (name, dtype) in zip(operands[1:], _PARAMETERS, strict=True):
        need_dtype(parameter, dtype, name)
        if parameter.shape:
            need_vector_along(checks, x, attrs["axis"], parameter, name)
    return TensorType(x.shape, attrs["out_dtype"])


def _conversion(
    name: str,
    *,
    summary: str,
    dtypes: tuple[str, ...],
    out_dtypes: tuple[str, ...],
    reference: Callable[[Array, Array, Array, str], Array],
    scalar: Callable[[Scalar, Scalar, Scalar, str], Scalar],
    hazards: Callable[[Array, Array, Array, str], Iterator[str]],
) -> None:
    """Declares one. The three functions get x, the scale, the zero point and the result's dtype."""

    def aligned(operands: Arrays, attrs: Attrs) -> tuple[Array, Array, Array, str]:
        x = operands[0]
        scale, zero_point = [along(each, attrs["axis"], x.ndim) for each in operands[1:]]
        return x, scale, zero_point, attrs["out_dtype"]

    def compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
        x, dtype = operands[0], attrs["out_dtype"]

        def element(position: Scalar) -> Scalar:
            scale, zero_point = [
                each.load(Lanes(x, attrs["axis"]).place_of(position)) if each.shape else each.at(())
                for each in operands[1:]
            ]
            return scalar(x.load(position), scale, zero_point, dtype)

        return domain.tabulate_flat(shape, dtype, element)

    def pick(choose: Choices, seed: TensorType) -> Pick:
        attrs: dict[str, Any] = {"out_dtype": choose.one_of(out_dtypes)}
        scale: Shape = ()
        zero_point: Shape = ()
        if seed.shape and choose.chance(0.3):
            attrs["axis"] = any_axis(choose, len(seed.shape))
            vector = (seed.shape[attrs["axis"]],)
            scale, zero_point = choose.one_of(((vector, vector), (vector, ()), ((), vector)))
        zeros = Wanted(TensorType(zero_point, "int32"), "any" if choose.chance(0.2) else (-8, 128))
        return Pick((Wanted(seed), Wanted(TensorType(scale, "float32"), "positive"), zeros), attrs)

    declare(
        Operator(
            name=name,
            family="quantization",
            summary=f"{summary} The scale and the zero point have rank 0, or are vectors along `axis`.",
            arguments=("x", "scale", "zero_point"),
            dtypes=dtypes,
            attributes=(Attribute("out_dtype", one_of(*out_dtypes)), Attribute("axis", INT, -1)),
            rule=_rule,
            reference=lambda xs, attrs: reference(*aligned(xs, attrs)),
            compute=compute,
            hazards=lambda xs, attrs, result: hazards(*aligned(xs, attrs)),
            pick=pick,
            rounds=True,
        )
    )


def _steps(x: Array, scale: Array, zero_point: Array) -> Array:
    return np.asarray(round_half_away(x / scale) + zero_point.astype(np.float32))


def _quantize_hazards(x: Array, scale: Array, zero_point: Array, dtype: str) -> Iterator[str]:
    if (np.abs(x / scale) % 1 == 0.5).any():
        yield QUANTIZED_HALF
    steps = _steps(x, scale, zero_point)
    # The limits of a narrower dtype are float32s, so clipping to them leaves only NaN out of range.
    if dtype == "int32":
        yield from cast_hazards(steps, dtype)
    elif np.isnan(steps).any():
        yield CAST_RANGE


_conversion(
    "qnn.quantize",
    summary="round(x / scale) + zero_point in float32, cast to `out_dtype`: it saturates, and NaN gives 0.",
    dtypes=("float32",),
    out_dtypes=_QUANTIZED,
    reference=lambda x, scale, zero_point, dtype: convert(_steps(x, scale, zero_point), dtype),
    scalar=lambda x, scale, zero_point, dtype: ((x / scale).apply("round") + zero_point.to(x.dtype)).to(
        dtype
    ),
    hazards=_quantize_hazards,
)


def _dequantize(x: Array, scale: Array, zero_point: Array, dtype: str) -> Array:
    value = np.asarray((x.astype(np.int64) - zero_point).astype(np.float32) * scale)
    return value if dtype == "float32" else np.clip(value, -_HALF_LIMIT, _HALF_LIMIT).astype(np.float16)


def _dequantize_scalar(x: Scalar, scale: Scalar, zero_point: Scalar, dtype: str) -> Scalar:
    value = (x.to("int64") - zero_point.to("int64")).to("float32") * scale
    return (
        value
        if dtype == "float32"
        else value.combine("min", _HALF_LIMIT).combine("max", -_HALF_LIMIT).to(dtype)
    )


def _dequantize_hazards(x: Array, scale: Array, zero_point: Array, dtype: str) -> Iterator[str]:
    if exceeds(x.astype(np.int64) - zero_point, "int32"):
        yield WIDE_OVERFLOW


_conversion(
    "qnn.dequantize",
    summary="(x - zero_point) * scale. The difference is exact and the product is in float32; float16 "
    "saturates.",
    dtypes=_QUANTIZED,
    out_dtypes=("float32", "float16"),
    reference=_dequantize,
    scalar=_dequantize_scalar,
    hazards=_dequantize_hazards,
)
