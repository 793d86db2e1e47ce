"""The plumbing of operators that reduce some axes of a tensor to one element."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Shape
from ircheck.ir.dtypes import Array
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import FLAG, INTS, Attribute, optional
from ircheck.ops.declaration import Arrays, Operator, Pick, Result, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.hazards import EMPTY_REDUCTION, REDUCTION_AXES
from ircheck.ops.seeds import respelled, some_axes
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

_AXES = (
    Attribute("axis", optional(INTS), None),
    Attribute("keepdims", FLAG, False),
    Attribute("exclude", FLAG, False),
)


@functools.lru_cache(maxsize=1 << 12)
def _reduced_axes(rank: int, attrs: Attrs) -> tuple[int, ...]:
    """In rising order. An empty list reduces nothing, as in NumPy."""
    if attrs["axis"] is None:
        if attrs["exclude"]:
            raise OperatorError("needs a list of axes to exclude")
        return tuple(range(rank))
    listed = {axis_of(axis, rank) for axis in attrs["axis"]}
    if len(listed) < len(attrs["axis"]):
        raise OperatorError(f"names an axis twice in {list(attrs['axis'])}")
    return tuple([axis for axis in range(rank) if (axis in listed) != attrs["exclude"]])


def reduced_shape(shape: Shape, axes: tuple[int, ...], *, keepdims: bool) -> Shape:
    return tuple([1 if i in axes else dim for i, dim in enumerate(shape) if keepdims or i not in axes])


@functools.lru_cache(maxsize=1 << 12)
def _row_layout(shape: tuple[int, ...], attrs: Attrs) -> tuple[list[int], list[Any]]:
    axes = _reduced_axes(len(shape), attrs)
    order = [axis for axis in range(len(shape)) if axis not in axes] + list(axes)
    kept = reduced_shape(shape, axes, keepdims=attrs["keepdims"])
    return order, [*kept, math.prod(shape[axis] for axis in axes)]


def _rows(operands: Arrays, attrs: Attrs) -> list[Array]:
    """Each operand in the result's shape, plus a last axis with all that goes into one element."""
    rows = []
    for x in operands:
        order, shape = _row_layout(x.shape, attrs)
        rows.append(x.transpose(order).reshape(shape))
    return rows


@dataclass(frozen=True, slots=True)
class Row:
    """What goes into one element of a result: `at` takes an index inside the box `extents`."""

    domain: Domain
    dtype: str
    extents: Index
    at: Callable[[Index], Scalar]

    def count(self) -> Scalar:
        return self.domain.product(self.extents)

    def total(self) -> Scalar:
        return self.domain.total(self.extents, self.dtype, self.at)

    def fold(self, start: int | float, combine: Callable[[Scalar, Scalar], Scalar]) -> Scalar:
        first = (self.domain.constant(start, self.dtype),)
        last = self.domain.fold_over(self.extents, first, lambda i, state: (combine(state[0], self.at(i)),))
        return last[0]


def _row(x: Tensor, axes: tuple[int, ...], kept: Index) -> Row:
    def at(inner: Index) -> Scalar:
        inside, outside = iter(inner), iter(kept)
        return x.at([next(inside if axis in axes else outside) for axis in range(len(x.shape))])

    return Row(x.domain, x.dtype, tuple([x.shape[axis] for axis in axes]), at)


def _pick_axes(choose: Choices, rank: int) -> dict[str, Any]:
    attrs: dict[str, Any] = {"keepdims": choose.chance(0.35)}
    if choose.chance(0.03):
        return attrs | {"axis": ()}
    if rank and choose.chance(0.8):
        axes = [rank - 1] if choose.chance(0.2) else some_axes(choose, rank)
        attrs |= {"axis": respelled(choose, axes, rank), "exclude": choose.chance(0.1)}
    return attrs


def reduction(
    name: str,
    *,
    summary: str,
    dtypes: tuple[str, ...],
    reference: Callable[..., Any],
    element: Callable[..., Scalar],
    arguments: tuple[str, ...] = ("x",),
    flag: str | None = None,
    result_dtype: str | None = None,
    check: Callable[[ShapeChecks, Sequence[TensorType], tuple[int, ...]], None] | None = None,
    operands_for: Callable[[TensorType, tuple[int, ...]], Sequence[TensorType]] = lambda seed, axes: [seed],
    error: Callable[..., Array] | None = None,
    hazards: Callable[..., Iterable[str]] | None = None,
    empty_hazard: str = EMPTY_REDUCTION,
    **declaration: Any,
) -> None:
    """Declares one. `reference`, `error` and `hazards` get arrays whose last axis is the one to reduce.

    `element` gets a Row for each operand. All four then get the value of the attribute `flag`, if any.
    `check` and `operands_for` get the reduced axes, to refuse operands and to pick them.
    """
    flags = (flag,) if flag else ()

    def on_rows(function: Callable[..., Any], operands: Arrays, attrs: Attrs) -> Any:
        return function(*_rows(operands, attrs), *[attrs[each] for each in flags])

    def rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
        x = operands[0]
        axes = _reduced_axes(len(x.shape), attrs)
        if check:
            check(checks, operands, axes)
        return TensorType(reduced_shape(x.shape, axes, keepdims=attrs["keepdims"]), result_dtype or x.dtype)

    def compute(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
        axes = _reduced_axes(len(operands[0].shape), attrs)

        def at(index: Index) -> Scalar:
            kept = tuple([i for axis, i in enumerate(index) if not (attrs["keepdims"] and axis in axes)])
            return element(*[_row(x, axes, kept) for x in operands], *[attrs[each] for each in flags])

        return domain.tabulate(shape, result_dtype or operands[0].dtype, at)

    def pick(choose: Choices, seed: TensorType) -> Pick:
        attrs = {"axis": None, "exclude": False, **_pick_axes(choose, len(seed.shape))}
        types = operands_for(seed, _reduced_axes(len(seed.shape), Attrs(attrs)))
        return Pick(tuple(map(Wanted, types)), attrs | {each: choose.chance(0.3) for each in flags})

    def all_hazards(operands: Arrays, attrs: Attrs, result: Result) -> Iterable[str]:
        if attrs["axis"] == ():
            yield REDUCTION_AXES
        if hazards:
            yield from on_rows(hazards, operands, attrs)

    declare(
        Operator(
            name=name,
            family="statistical",
            summary=summary,
            arguments=arguments,
            dtypes=dtypes,
            attributes=(*_AXES, *[Attribute(each, FLAG, False) for each in flags]),
            rule=rule,
            reference=functools.partial(on_rows, reference),
            compute=compute,
            pick=pick,
            error=(lambda operands, attrs, result: on_rows(error, operands, attrs)) if error else None,
            hazards=all_hazards,
            empty_hazard=empty_hazard,
            **declaration,
        )
    )
