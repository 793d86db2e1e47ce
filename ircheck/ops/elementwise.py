"""The plumbing of operators that broadcast their operands and map one scalar function over them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Shape
from ircheck.ir.dtypes import FLOATS, INTEGER_RANGE, Array, dtype_of
from ircheck.ir.types import TensorType
from ircheck.ops.accuracy import library_error, widened
from ircheck.ops.attributes import Attribute
from ircheck.ops.declaration import EVERY_AXIS, Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.hazards import WIDE_OVERFLOW
from ircheck.ops.seeds import TINY_RANK
from ircheck.ops.shapes import OperatorError, ShapeChecks

Hazards: TypeAlias = Callable[[Arrays, Attrs, Result], Iterable[str]]
Picker: TypeAlias = Callable[[Choices, TensorType], Pick]
Values: TypeAlias = Literal["any", "nonzero", "positive"] | tuple[int, int]

_ANY_VALUES: Values = "any"
WIDE_INTEGERS = ("int32", "int64", "uint32", "uint64")


def one_dtype(operands: Sequence[TensorType]) -> str:
    """The dtype that all the operands must share."""
    dtype = operands[0].dtype
    for other in operands[1:]:
        if other.dtype != dtype:
            raise OperatorError(
                f"needs operands of one dtype, got {dtype} and {other.dtype}",
                hint=f'cast it: cast(..., dtype="{dtype}")',
            )
    return dtype


def elementwise(
    name: str,
    *,
    family: str,
    summary: str,
    arguments: tuple[str, ...],
    dtypes: tuple[str, ...],
    reference: Callable[..., Any],
    scalar: Callable[..., Scalar],
    attributes: tuple[Attribute, ...] = (),
    result_dtype: Callable[[Sequence[TensorType], Attrs], str] = lambda operands, _: one_dtype(operands),
    lead: int = 0,
    pick: Picker | None = None,
    error: Callable[[Arrays, Attrs, Array], Array] | None = None,
    hazards: Hazards | None = None,
    **declaration: Any,
) -> Operator:
    """Declares one. `reference` and `scalar` take the operands by position and the attributes by name.

    `result_dtype` also refuses what is wrong with the dtypes and the attributes.
    """

    def rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
        dtype = result_dtype(operands, attrs)
        return TensorType(checks.broadcast([operand.shape for operand in operands]), dtype)

    def compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
        dtype = result_dtype([TensorType((), operand.dtype) for operand in operands], attrs)
        if sum(1 for operand in operands if operand.shape) > 1:
            return domain.tabulate(
                shape, dtype, lambda index: scalar(*[x.stretched(index) for x in operands], **attrs)
            )
        # Nothing but scalars is stretched, so one flat loop does.
        return domain.tabulate_flat(
            shape, dtype, lambda i: scalar(*[x.load(i) if x.shape else x.at(()) for x in operands], **attrs)
        )

    def with_attributes(operands: Arrays, attrs: Attrs) -> Any:
        return reference(*operands, **attrs)

    return declare(
        Operator(
            name=name,
            family=family,
            summary=summary,
            arguments=arguments,
            dtypes=dtypes,
            lead=lead,
            attributes=attributes,
            rule=rule,
            # Unpacking even an empty mapping costs more than adding two small arrays.
            reference=with_attributes if attributes else lambda operands, attrs: reference(*operands),
            compute=compute,
            pick=pick or picking(*[_ANY_VALUES] * len(arguments)),
            scalar=lambda operands, attrs: scalar(*operands, **attrs),
            error=error,
            hazards=hazards,
            broadcast_axes=EVERY_AXIS,
            **declaration,
        )
    )


def library_function(name: str, function: Callable[..., Any], **declaration: Any) -> Operator:
    """Declares a float operator whose reference is `function` in float64, rounded to the dtype."""

    def error(operands: Arrays, attrs: Attrs, result: Array) -> Array:
        def unrounded() -> Array:
            return np.asarray(function(*[widened(x).astype(np.longdouble) for x in operands]))

        return library_error(result, unrounded)

    def reference(*operands: Array) -> Array:
        return np.asarray(function(*map(widened, operands))).astype(operands[0].dtype)

    return elementwise(name, dtypes=FLOATS, reference=reference, **{"error": error, **declaration})


def picking(first: Values, *others: Values) -> Picker:
    """Picks the seed, and partners of its dtype that broadcast with it."""

    def pick(choose: Choices, seed: TensorType) -> Pick:
        wanted = [Wanted(seed, first)]
        for values in others:
            wanted.append(Wanted(TensorType(partner_shape(choose, seed.shape), seed.dtype), values))
        return Pick(tuple(wanted))

    return pick


def partner_shape(choose: Choices, shape: Shape, *, may_grow: bool = True) -> Shape:
    """A shape that broadcasts with `shape`. Unless it `may_grow`, the two give `shape` again."""
    way = choose.below(16 if may_grow else 14)
    if way < 8:
        return shape
    if way < 11:
        return ()
    if way < 12:
        return shape[1:]
    if way < 14:
        return tuple([1 if choose.chance(0.5) else dim for dim in shape])
    if way < 15 or len(shape) >= TINY_RANK:
        return tuple([choose.between(2, 3) if dim == 1 else dim for dim in shape])
    return (choose.between(1, 2), *shape)


def has_nan(x: Array) -> bool:
    return dtype_of(x) in FLOATS and bool(np.isnan(x).any())


def on_nan(hazard: str) -> Hazards:
    """Names `hazard` for a call that has a NaN among its operands."""
    return lambda operands, attrs, result: [hazard] if any(map(has_nan, operands)) else []


def exceeds(numbers: Any, dtype: str) -> bool:
    """Whether any of these unbounded integers is outside an integer dtype."""
    low, high = INTEGER_RANGE[dtype]
    return any(not low <= number <= high for number in np.asarray(numbers, dtype=object).flat)


def on_wide_overflow(function: Callable[..., Any]) -> Hazards:
    """Names the hazard for a call where `function`, on unbounded integers, leaves a wide dtype."""

    def hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterable[str]:
        dtype = dtype_of(operands[0])
        if dtype in WIDE_INTEGERS and exceeds(function(*[x.astype(object) for x in operands]), dtype):
            yield WIDE_OVERFLOW

    return hazards
