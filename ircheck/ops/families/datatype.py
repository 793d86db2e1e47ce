"""Operators that change a tensor's dtype."""

from collections.abc import Iterable

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.dtypes import DTYPES, FLOATS, INTEGER_RANGE, INTEGERS, NUMPY_DTYPE, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import widened
from ircheck.ops.attributes import DTYPE, Attribute, Kind
from ircheck.ops.declaration import Operator, Pick, Wanted, declare
from ircheck.ops.elementwise import elementwise, has_nan
from ircheck.ops.hazards import CAST_RANGE, DOUBLE_TO_HALF, NAN_NOT_EQUAL

HALF_FLOATS = ("float16", "bfloat16")
_COMMON_FIRST = ("float32", "int32", *DTYPES)
# TVM's printer writes "" for a dtype that was left out.
DTYPE_OR_SAME = Kind(
    "a dtype in quotes or None", lambda value: value in (None, "", *DTYPES), lambda value: value or None
)


def convert(x: Array, dtype: str) -> Array:
    """What `cast` means."""
    source, target = dtype_of(x), NUMPY_DTYPE[dtype]
    if source == dtype:
        return x
    if dtype in HALF_FLOATS:
        return x.astype(np.float32).astype(target)
    if source not in FLOATS or dtype not in INTEGERS:
        return x.astype(target)
    whole = np.trunc(widened(x))
    fits = _fits(whole, dtype)
    if fits.all():
        return whole.astype(target)
    low, high = map(target.type, INTEGER_RANGE[dtype])
    return np.where(fits, whole.astype(target), np.where(whole > 0, high, np.where(whole < 0, low, 0)))


def _fits(whole: Array, dtype: str) -> Array:
    # Unlike the greatest integer, the one after it is always a float64.
    low, high = INTEGER_RANGE[dtype]
    return (whole >= float(low)) & (whole < float(high + 1))


def cast_hazards(x: Array, dtype: str) -> Iterable[str]:
    source = dtype_of(x)
    if source in FLOATS and dtype in INTEGERS and not _fits(np.trunc(widened(x)), dtype).all():
        yield CAST_RANGE
    if source == "float64" and dtype in HALF_FLOATS:
        yield DOUBLE_TO_HALF
    if dtype == "bool" and has_nan(x):
        yield NAN_NOT_EQUAL


def pick_dtype(choose: Choices) -> str:
    return choose.one_of(_COMMON_FIRST)


elementwise(
    "cast",
    family="datatype",
    summary=(
        "Converts to `dtype`. Integers wrap, and to bool is x != 0. A float truncates to an integer and "
        "saturates, and NaN gives 0. To a float it rounds to nearest even, by way of float32 for 16 bits."
    ),
    arguments=("x",),
    dtypes=DTYPES,
    attributes=(Attribute("dtype", DTYPE),),
    result_dtype=lambda operands, attrs: attrs["dtype"],
    reference=convert,
    scalar=lambda x, dtype: x.to(dtype),
    pick=lambda choose, seed: Pick((Wanted(seed),), {"dtype": pick_dtype(choose)}),
    hazards=lambda operands, attrs, result: cast_hazards(operands[0], attrs["dtype"]),
)
declare(
    Operator(
        name="cast_like",
        family="datatype",
        summary="`cast` to the dtype of `like`.",
        arguments=("x", "like"),
        dtypes=DTYPES,
        rule=lambda checks, operands, attrs: TensorType(operands[0].shape, operands[1].dtype),
        reference=lambda operands, attrs: convert(operands[0], dtype_of(operands[1])),
        compute=lambda domain, operands, attrs, shape: domain.tabulate_flat(
            shape, operands[1].dtype, lambda i: operands[0].load(i).to(operands[1].dtype)
        ),
        pick=lambda choose, seed: Pick(
            (Wanted(seed), Wanted(TensorType(choose.one_of([(), seed.shape]), pick_dtype(choose))))
        ),
        hazards=lambda operands, attrs, result: cast_hazards(operands[0], dtype_of(operands[1])),
    )
)
