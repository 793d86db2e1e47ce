"""Operators on three tensors that broadcast."""

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.dtypes import DTYPES
from ircheck.ir.types import TensorType
from ircheck.ops.declaration import Pick, Wanted
from ircheck.ops.elementwise import elementwise, has_nan, one_dtype, partner_shape
from ircheck.ops.hazards import NAN_NOT_EQUAL


def _pick_where(choose: Choices, seed: TensorType) -> Pick:
    condition = TensorType(partner_shape(choose, seed.shape), seed.dtype if choose.chance(0.1) else "bool")
    other = TensorType(partner_shape(choose, seed.shape, may_grow=False), seed.dtype)
    return Pick((Wanted(condition), Wanted(seed), Wanted(other)))


elementwise(
    "where",
    family="ternary",
    summary="x where the condition is not zero, and y elsewhere. NaN is not zero.",
    arguments=("condition", "x", "y"),
    dtypes=DTYPES,
    lead=1,
    result_dtype=lambda operands, attrs: one_dtype(operands[1:]),
    reference=np.where,
    scalar=lambda condition, x, y: condition.to("bool").select(x, y),
    pick=_pick_where,
    hazards=lambda operands, attrs, result: [NAN_NOT_EQUAL] if has_nan(operands[0]) else [],
)
