"""The plumbing of operators that sum products of two tensors' elements, in an `out_dtype`."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Shape
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, NUMERIC, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import finite_magnitude, sum_error, widened
from ircheck.ops.attributes import Attribute
from ircheck.ops.declaration import Arrays, Operator, Pick, Products, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.elementwise import WIDE_INTEGERS, one_dtype
from ircheck.ops.families.datatype import DTYPE_OR_SAME, cast_hazards, convert
from ircheck.ops.hazards import EMPTY_REDUCTION, WIDE_OVERFLOW
from ircheck.ops.shapes import OperatorError, ShapeChecks

# Counts of products. Past the second, BLAS lays the operands out afresh, so that we need not.
_MOST_IN_ORDER, _MOST_UNPACKED = 1 << 18, 1 << 22
_WIDER = {
    "int8": "int32",
    "uint8": "int32",
    "int16": "int32",
    "uint16": "uint32",
    "int32": "int64",
    "uint32": "uint64",
    "float16": "float32",
    "bfloat16": "float32",
    "float32": "float64",
}


def contraction(
    name: str,
    *,
    summary: str,
    attributes: tuple[Attribute, ...],
    shape: Callable[[ShapeChecks, TensorType, TensorType, Attrs], Shape],
    contract: Callable[[Array, Array, Attrs], Array],
    terms: Callable[[tuple[int, ...], tuple[int, ...], Attrs], int],
    element: Callable[[Tensor, Tensor, Attrs, Index], Scalar],
    pick: Callable[[Choices, TensorType], tuple[TensorType, Shape, dict[str, Any]]],
    along_rows: Callable[[Attrs], bool] = lambda attrs: False,
    **declaration: Any,
) -> None:
    """Declares one. `contract` and `element` get operands in the dtype to accumulate in.

    `terms` counts the products in one sum. `pick` gives x, the other operand's shape and the attributes.
    """

    def rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
        dtype = one_dtype(operands)
        if attrs["out_dtype"] == "bool":
            raise OperatorError("cannot accumulate in bool")
        return TensorType(shape(checks, operands[0], operands[1], attrs), attrs["out_dtype"] or dtype)

    def converted(operands: Arrays, attrs: Attrs) -> list[Array]:
        return [convert(each, attrs["out_dtype"] or dtype_of(each)) for each in operands]

    def reference(operands: Arrays, attrs: Attrs) -> Array:
        x, y = converted(operands, attrs)
        if dtype_of(x) in FLOATS:
            return contract(widened(x), widened(y), attrs).astype(x.dtype)
        return contract(x, y, attrs)

    def compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, sizes: Index) -> Tensor:
        dtype = attrs["out_dtype"] or operands[0].dtype
        x, y = [_cast_on_load(each, dtype) for each in operands]
        return domain.tabulate(sizes, dtype, lambda index: element(x, y, attrs, index))

    def magnitude(operands: Arrays, attrs: Attrs) -> Array:
        x, y = map(finite_magnitude, converted(operands, attrs))
        return contract(x, y, attrs)

    def error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
        roundings = terms(operands[0].shape, operands[1].shape, attrs) + 1
        return sum_error(magnitude(operands, attrs), roundings, dtype_of(result))

    def hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterator[str]:
        dtype = attrs["out_dtype"] or dtype_of(operands[0])
        for each in operands:
            yield from cast_hazards(each, dtype)
        if dtype in WIDE_INTEGERS and may_overflow(magnitude(operands, attrs), dtype):
            yield WIDE_OVERFLOW

    def pick_call(choose: Choices, seed: TensorType) -> Pick:
        x, other, attrs = pick(choose, seed)
        out_dtype = None
        if choose.chance(0.15):
            out_dtype = x.dtype if choose.chance(0.2) else _WIDER.get(x.dtype, x.dtype)
        return Pick((Wanted(x), Wanted(TensorType(other, x.dtype))), attrs | {"out_dtype": out_dtype})

    declare(
        Operator(
            name=name,
            summary=f"{summary} The operands are cast to `out_dtype` first, and sums are in any order.",
            dtypes=NUMERIC,
            attributes=(*attributes, Attribute("out_dtype", DTYPE_OR_SAME, None)),
            rule=rule,
            reference=reference,
            compute=compute,
            error=error,
            products=Products(terms, contract, along_rows),
            hazards=hazards,
            empty_hazard=EMPTY_REDUCTION,
            pick=pick_call,
            **declaration,
        )
    )


def matrix_product(x: Array, y: Array) -> Array:
    """`x @ y`, the same however the operands lie in memory. Small ones add their terms from left to right."""
    if x.dtype.kind != "f" or not x.shape[-1]:
        return np.asarray(np.einsum("...ik,...kj->...ij", x, y))
    if np.may_share_memory(x, y):
        # BLAS has another routine for a matrix times its own transpose.
        y = y.copy()
    if min(x.shape[-2], y.shape[-1]) > 1 and math.prod(x.shape[-2:]) * y.shape[-1] > _MOST_UNPACKED:
        return np.asarray(x @ y)
    if max(x.size * y.shape[-1], y.size * x.shape[-2]) > _MOST_IN_ORDER:
        return np.asarray(np.ascontiguousarray(x) @ np.ascontiguousarray(y))
    terms = x[..., :, None, :] * y.swapaxes(-1, -2)[..., None, :, :]
    # A sum starts from 0.0, so it is never -0.0.
    return np.asarray(np.add.accumulate(terms, axis=-1)[..., -1] + 0)


def may_overflow(magnitude: Array, dtype: str) -> bool:
    """Whether integers may overflow in a sum, given the total of their absolute values in float64."""
    return bool((magnitude >= INTEGER_RANGE[dtype][1] * (1 - 1e-9)).any())


def _cast_on_load(x: Tensor, dtype: str) -> Tensor:
    return Tensor(x.shape, dtype, lambda position: x.load(position).to(dtype), x.domain)
