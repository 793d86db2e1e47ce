"""Activations and the other light layers of a neural network."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dtypes import FLOATS, NUMERIC, Array, dtype_of
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops.attributes import FLOAT, INT, Attribute
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Tensor
from ircheck.ops.elementwise import elementwise, on_nan, on_wide_overflow, one_dtype
from ircheck.ops.families.datatype import convert
from ircheck.ops.hazards import NAN_ORDER
from ircheck.ops.layout import Lanes, along, need_vector_along
from ircheck.ops.seeds import alone, any_axis, ranked
from ircheck.ops.shapes import ShapeChecks

_activation = functools.partial(elementwise, family="nn", arguments=("x",))

_activation(
    "nn.relu",
    summary="maximum(x, 0), so NaN stays NaN and -0.0 gives 0.0.",
    dtypes=NUMERIC,
    reference=lambda x: np.where(x <= 0, x.dtype.type(0), x),
    scalar=lambda x: x.combine("max", 0),
    hazards=on_nan(NAN_ORDER),
)
_activation(
    "nn.leaky_relu",
    summary="x if x > 0, else x times `alpha`, which is cast to x's dtype.",
    dtypes=FLOATS,
    attributes=(Attribute("alpha", FLOAT, 0.25),),
    reference=lambda x, alpha: np.where(x > 0, x, x * convert(np.array(alpha), dtype_of(x))),
    scalar=lambda x, alpha: (x > 0).select(x, x * x.domain.constant(alpha, "float64").to(x.dtype)),
    pick=lambda choose, seed: alone(seed, alpha=choose.one_of((0.25, 0.01, 2.0, 0.0, 1.0, -0.5))),
)


def _bias_add_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    one_dtype(operands)
    need_vector_along(checks, operands[0], attrs["axis"], operands[1], "bias")
    return operands[0]


def _with_bias(operands: Arrays, attrs: Attrs) -> list[Array]:
    return [operands[0], along(operands[1], attrs["axis"], operands[0].ndim)]


def _compute_bias_add(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x, bias = operands
    lanes = Lanes(x, attrs["axis"])
    return domain.tabulate_flat(shape, x.dtype, lambda at: x.load(at) + bias.load(lanes.place_of(at)))


def _bias_add_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterable[str]:
    return on_wide_overflow(np.add)(_with_bias(operands, attrs), attrs, result)


def _pick_bias_add(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    axis = any_axis(choose, len(x.shape))
    return Pick((Wanted(x), Wanted(TensorType((x.shape[axis],), x.dtype))), {"axis": axis})


declare(
    Operator(
        name="nn.bias_add",
        family="nn",
        summary="Adds a vector along an axis.",
        arguments=("x", "bias"),
        dtypes=NUMERIC,
        attributes=(Attribute("axis", INT, 1),),
        rule=_bias_add_rule,
        reference=lambda xs, attrs: np.add(*_with_bias(xs, attrs)),
        compute=_compute_bias_add,
        hazards=_bias_add_hazards,
        pick=_pick_bias_add,
    )
)


def _compute_dropout(
    domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index
) -> tuple[Tensor, ...]:
    x = operands[0]
    return x, domain.tabulate_flat(shape, x.dtype, lambda at: domain.constant(1, x.dtype))


declare(
    Operator(
        name="nn.dropout",
        family="nn",
        summary="Dropout as in inference, whatever the `rate`: x itself, and a mask of ones.",
        arguments=("x",),
        dtypes=FLOATS,
        attributes=(Attribute("rate", FLOAT, 0.5),),
        rule=lambda checks, xs, attrs: TupleType((xs[0], xs[0])),
        reference=lambda xs, attrs: (xs[0], np.ones_like(xs[0])),
        compute=_compute_dropout,
        pick=lambda choose, seed: alone(seed, rate=choose.one_of((0.5, 0.25, 0.0))),
    )
)
