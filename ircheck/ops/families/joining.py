"""Operators that join tensors along an axis, or part one."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import Dim, Shape, dim_call
from ircheck.ir.dtypes import DTYPES, Array
from ircheck.ir.types import TensorType, TupleType
from ircheck.ops.attributes import INT, Attribute, Kind
from ircheck.ops.declaration import Arrays, Operator, Pick, Wanted, declare
from ircheck.ops.domain import Domain, Index, Scalar, Tensor
from ircheck.ops.layout import COUNT, COUNTS, need_dtype, need_rank, replaced
from ircheck.ops.seeds import TINY_RANK, alone, any_axis, least_size, ranked, room, small_size
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

_MOST_SECTIONS = 1024


def _common_shape(checks: ShapeChecks, parts: Sequence[TensorType], but: int | None = None) -> Shape:
    shape = list(parts[0].shape)
    for part in parts[1:]:
        need_rank(part, len(shape), "all tensors")
        need_dtype(part, parts[0].dtype, "all tensors")
        for axis, dim in enumerate(part.shape):
            if axis != but:
                shape[axis] = checks.equal(shape[axis], dim, f"the sizes of axis {axis}")
    return tuple(shape)


def _concatenate_rule(checks: ShapeChecks, parts: Sequence[TensorType], attrs: Attrs) -> TensorType:
    axis = axis_of(attrs["axis"], len(parts[0].shape))
    shape = _common_shape(checks, parts, but=axis)
    length: Dim = sum([part.shape[axis] for part in parts])
    return TensorType(replaced(shape, axis, length), parts[0].dtype)


def _compute_concatenate(domain: Domain, parts: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    axis = attrs["axis"] % len(shape)

    def element(index: Index) -> Scalar:
        value, place = domain.constant(0, parts[0].dtype), index[axis]
        for part in parts:
            inside = (place >= 0) & (place < part.shape[axis])
            value = domain.when(inside, functools.partial(part.at, replaced(index, axis, place)), value)
            place = place - part.shape[axis]
        return value

    return domain.tabulate(shape, parts[0].dtype, element)


def _pick_concatenate(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    rank = len(x.shape)
    axis = any_axis(choose, rank)
    parts = [Wanted(x)]
    for _ in range(min(choose.one_of((1, 1, 1, 2, 1, 2, 0, 3, 4, 8)), room(x.shape) - 1)):
        length = x.shape[axis] if choose.chance(0.5) else small_size(choose, least_size(x.shape[axis]) + 1)
        parts.append(Wanted(TensorType(replaced(x.shape, axis % rank, length), x.dtype)))
    return Pick(tuple(parts), {"axis": axis})


declare(
    Operator(
        name="concatenate",
        family="manipulate",
        summary="Joins tensors along an axis. Their other dimensions are equal, and any may be empty.",
        arguments=("tensors",),
        variadic=True,
        dtypes=DTYPES,
        attributes=(Attribute("axis", INT, 0),),
        rule=_concatenate_rule,
        reference=lambda parts, attrs: np.concatenate(parts, attrs["axis"]),
        compute=_compute_concatenate,
        pick=_pick_concatenate,
    )
)


def _stack_rule(checks: ShapeChecks, parts: Sequence[TensorType], attrs: Attrs) -> TensorType:
    shape = _common_shape(checks, parts)
    axis = axis_of(attrs["axis"], len(shape) + 1)
    return TensorType((*shape[:axis], len(parts), *shape[axis:]), parts[0].dtype)


def _compute_stack(domain: Domain, parts: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    axis = attrs["axis"] % len(shape)

    def element(index: Index) -> Scalar:
        position = domain.position(parts[0].shape, replaced(index, axis))
        value = parts[0].load(position)
        for number, part in enumerate(parts[1:], 1):
            value = index[axis].eq(number).select(part.load(position), value)
        return value

    return domain.tabulate(shape, parts[0].dtype, element)


def _pick_stack(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 0, TINY_RANK - 1)
    count = min(choose.one_of((2, 2, 3, 2, 3, 1, 4, 5)), room(x.shape))
    return Pick((Wanted(x),) * count, {"axis": any_axis(choose, len(x.shape) + 1)})


declare(
    Operator(
        name="stack",
        family="manipulate",
        summary="Joins tensors of one shape along a new axis.",
        arguments=("tensors",),
        variadic=True,
        dtypes=DTYPES,
        attributes=(Attribute("axis", INT, 0),),
        rule=_stack_rule,
        reference=lambda parts, attrs: np.stack(parts, attrs["axis"]),
        compute=_compute_stack,
        pick=_pick_stack,
    )
)

_CUTS = Kind(
    "a positive integer, or a list of them",
    lambda value: COUNT.accepts(value) or COUNTS.accepts(value),
    lambda value: value if isinstance(value, int) else tuple(value),
)


def _split_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TupleType:
    x, cuts = operands[0], attrs["indices_or_sections"]
    axis = axis_of(attrs["axis"], len(x.shape))
    size = x.shape[axis]
    if isinstance(cuts, int):
        if cuts > _MOST_SECTIONS:
            raise OperatorError(f"makes at most {_MOST_SECTIONS} sections, got {cuts}")
        length = dim_call("floordiv", size, cuts)
        checks.equal(length * cuts, size, f"the axis and the total of its {cuts} sections")
        lengths = [length] * cuts
    else:
        if any(low >= high for low, high in itertools.pairwise(cuts)):
            raise OperatorError(f"needs its indices to rise, got {list(cuts)}")
        if cuts:
            checks.at_least(size, cuts[-1] + 1, "the size of the axis")
        lengths = [high - low for low, high in itertools.pairwise((0, *cuts, size))]
    return TupleType(tuple([TensorType(replaced(x.shape, axis, each), x.dtype) for each in lengths]))


def _split(operands: Arrays, attrs: Attrs) -> tuple[Array, ...]:
    return tuple(np.split(operands[0], attrs["indices_or_sections"], attrs["axis"]))


def _compute_split(
    domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index
) -> tuple[Tensor, ...]:
    x, cuts = operands[0], attrs["indices_or_sections"]
    axis = attrs["axis"] % len(shape)
    if isinstance(cuts, int):
        starts = [shape[axis] * number for number in range(cuts)]
    else:
        starts = [domain.index(cut) for cut in (0, *cuts)]

    def part(start: Scalar, stop: Scalar) -> Tensor:
        return domain.tabulate(
            replaced(shape, axis, stop - start),
            x.dtype,
            lambda index: x.at(replaced(index, axis, index[axis] + start)),
        )

    return tuple(itertools.starmap(part, itertools.pairwise([*starts, x.shape[axis]])))


def _pick_split(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    axis = any_axis(choose, len(x.shape))
    if least_size(x.shape[axis]) < 2:
        axis = max(range(len(x.shape)), key=lambda each: least_size(x.shape[each]))
    size = least_size(x.shape[axis])
    if size > 1 and choose.chance(0.45):
        cuts = {choose.between(1, size - 1) for _ in range(choose.one_of((1, 2, 1, 3)))}
        return alone(x, indices_or_sections=tuple(sorted(cuts)), axis=axis)
    sections = [count for count in (2, 3, 2, 3, 4, 5, 8, 1) if size % count == 0]
    return alone(x, indices_or_sections=choose.one_of(sections), axis=axis)


declare(
    Operator(
        name="split",
        family="manipulate",
        summary="A tuple of parts of x along an axis: that many equal sections, or cuts at indices that rise "
        "strictly, above 0 and below the size.",
        arguments=("x",),
        dtypes=DTYPES,
        attributes=(Attribute("indices_or_sections", _CUTS), Attribute("axis", INT, 0)),
        rule=_split_rule,
        reference=_split,
        compute=_compute_split,
        pick=_pick_split,
    )
)
