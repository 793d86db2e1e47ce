"""Operators that reorder or repeat the elements of one tensor."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from ircheck.choices import Choices
from ircheck.ir.attrs import Attrs
from ircheck.ir.dims import ANY
from ircheck.ir.dtypes import DTYPES, Array
from ircheck.ir.runs import Trap
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import INT, INTS, Attribute, optional
from ircheck.ops.declaration import EVERY_AXIS, Arrays, Operator, Pick, Wanted, declare
from ircheck.ops.domain import Domain, Index, Tensor
from ircheck.ops.families.reshaping import spell_length
from ircheck.ops.layout import BEYOND_ANY_SIZE, COUNT, COUNTS, as_index, distinct_axes, footprint, replaced
from ircheck.ops.seeds import TINY_RANK, alone, any_axis, index_dtype, ranked, respelled, room, small_size
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

T = TypeVar("T")


def _permutation(attrs: Attrs, rank: int) -> tuple[int, ...]:
    if attrs["axes"] is None:
        return tuple(reversed(range(rank)))
    if len(attrs["axes"]) != rank:
        raise OperatorError(f"needs {rank} axes, got {list(attrs['axes'])}")
    return distinct_axes(attrs["axes"], rank)


def _transpose_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x = operands[0]
    return TensorType(tuple([x.shape[axis] for axis in _permutation(attrs, len(x.shape))]), x.dtype)


def _compute_transpose(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x, order = operands[0], _permutation(attrs, len(shape))
    return domain.tabulate(
        shape, x.dtype, lambda index: x.at([index[order.index(axis)] for axis in range(len(shape))])
    )


def _pick_transpose(choose: Choices, seed: TensorType) -> Pick:
    rank = len(seed.shape)
    if not choose.chance(0.85):
        return alone(seed, axes=None)
    axes = choose.shuffled(range(rank))
    if rank > 1 and choose.chance(0.5 if axes == sorted(axes) else 0.15):
        axes = [*range(rank - 2), rank - 1, rank - 2]
    return alone(seed, axes=respelled(choose, axes, rank))


declare(
    Operator(
        name="transpose",
        family="manipulate",
        summary="Permutes the axes; `None` reverses them.",
        arguments=("x",),
        dtypes=DTYPES,
        attributes=(Attribute("axes", optional(INTS), None, always_written=True),),
        rule=_transpose_rule,
        reference=lambda xs, attrs: xs[0].transpose(attrs["axes"]),
        compute=_compute_transpose,
        pick=_pick_transpose,
    )
)


def _reverse_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    axis_of(attrs["axis"], len(operands[0].shape))
    return operands[0]


def _compute_reverse(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x, axis = operands[0], attrs["axis"] % len(shape)
    last = shape[axis] - 1
    return domain.tabulate(shape, x.dtype, lambda index: x.at(replaced(index, axis, last - index[axis])))


def _pick_reverse(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    return alone(x, axis=any_axis(choose, len(x.shape)))


declare(
    Operator(
        name="reverse",
        family="manipulate",
        needs_static_result=True,
        summary="Reverses one axis.",
        arguments=("x",),
        dtypes=DTYPES,
        attributes=(Attribute("axis", INT),),
        rule=_reverse_rule,
        reference=lambda xs, attrs: np.flip(xs[0], attrs["axis"]),
        compute=_compute_reverse,
        pick=_pick_reverse,
    )
)


def _broadcast_to_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x, shape = operands[0], attrs["shape"]
    if len(shape) < len(x.shape) or min(shape, default=0) < 0:
        raise OperatorError(f"cannot stretch {x} to the shape {list(shape)}")
    for size, wanted in zip(reversed(x.shape), reversed(shape), strict=False):
        checks.equal(checks.stretch(size, wanted), wanted, "a dimension other than 1 and its target")
    return TensorType(shape, x.dtype)


def _broadcast_to(operands: Arrays, attrs: Attrs) -> Array:
    result = np.empty(attrs["shape"], operands[0].dtype)
    result[...] = operands[0]
    return result


def _pick_broadcast_to(choose: Choices, seed: TensorType) -> Pick:
    # The target is static, so only an axis of 1 can stand for a named one.
    sizes = [dim if isinstance(dim, int) else 1 for dim in seed.shape]
    shape = [1] * min(choose.one_of((1, 0, 1, 0, 2)), TINY_RANK - len(sizes)) + sizes
    for axis, size in enumerate(shape):
        if size == 1:
            shape[axis] = small_size(choose, room(shape))
    return alone(TensorType(tuple(sizes), seed.dtype), shape=tuple(shape))


declare(
    Operator(
        name="broadcast_to",
        family="manipulate",
        summary="Stretches x to `shape`, as broadcasting does.",
        arguments=("x",),
        dtypes=DTYPES,
        attributes=(Attribute("shape", INTS),),
        rule=_broadcast_to_rule,
        reference=_broadcast_to,
        compute=lambda domain, xs, attrs, shape: domain.tabulate(shape, xs[0].dtype, xs[0].stretched),
        pick=_pick_broadcast_to,
        broadcast_axes=EVERY_AXIS,
    )
)


def _repeat_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x = operands[0]
    axis = axis_of(attrs["axis"], len(x.shape))
    return TensorType(replaced(x.shape, axis, x.shape[axis] * attrs["repeats"]), x.dtype)


def _compute_repeat(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x, axis = operands[0], attrs["axis"] % len(shape)
    return domain.tabulate(
        shape, x.dtype, lambda index: x.at(replaced(index, axis, index[axis] / attrs["repeats"]))
    )


def _pick_repeat(choose: Choices, seed: TensorType) -> Pick:
    x = ranked(seed, 1)
    return alone(
        x, repeats=min(choose.one_of((2, 2, 3, 1, 4, 5)), room(x.shape)), axis=any_axis(choose, len(x.shape))
    )


declare(
    Operator(
        name="repeat",
        family="manipulate",
        summary="Repeats each element in place along an axis.",
        arguments=("x",),
        dtypes=DTYPES,
        attributes=(Attribute("repeats", COUNT), Attribute("axis", INT)),
        rule=_repeat_rule,
        reference=lambda xs, attrs: xs[0].repeat(attrs["repeats"], attrs["axis"]),
        compute=_compute_repeat,
        pick=_pick_repeat,
    )
)


def _aligned(sizes: Sequence[T], counts: Sequence[T], one: T) -> list[tuple[T, T]]:
    """Pairs sizes with counts from the right."""
    extra = len(counts) - len(sizes)
    return list(zip([*[one] * extra, *sizes], [*[one] * -extra, *counts], strict=True))


def _tile_rule(checks: ShapeChecks, operands: Sequence[TensorType], attrs: Attrs) -> TensorType:
    x = operands[0]
    return TensorType(tuple([size * count for size, count in _aligned(x.shape, attrs["reps"], 1)]), x.dtype)


def _compute_tile(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, shape: Index) -> Tensor:
    x = operands[0]
    added = len(shape) - len(x.shape)
    return domain.tabulate(
        shape, x.dtype, lambda index: x.at([index[added + axis] % size for axis, size in enumerate(x.shape)])
    )


def _pick_tile(choose: Choices, seed: TensorType) -> Pick:
    rank = len(seed.shape)
    reps: list[int] = []
    for _ in range(choose.below(min(rank + 2, TINY_RANK) + 1) if choose.chance(0.5) else max(rank, 1)):
        reps.append(min(choose.one_of((2, 1, 1, 2, 3, 4)), room(seed.shape) // footprint(reps)))
    return alone(seed, reps=tuple(choose.shuffled(reps)))


declare(
    Operator(
        name="tile",
        family="manipulate",
        summary="Repeats the whole of x along each axis. Its shape and `reps` are aligned at the right.",
        arguments=("x",),
        dtypes=DTYPES,
        attributes=(Attribute("reps", COUNTS),),
        rule=_tile_rule,
        reference=lambda xs, attrs: np.tile(xs[0], attrs["reps"]),
        compute=_compute_tile,
        pick=_pick_tile,
    )
)


def _requested_counts(operands: Arrays) -> list[int]:
    counts: list[int] = operands[1].tolist()
    if min(counts, default=1) < 1:
        raise Trap("shape-mismatch")
    return counts


def _dyn_tile_size(operands: Arrays, attrs: Attrs) -> int:
    return footprint([size * n for size, n in _aligned(operands[0].shape, _requested_counts(operands), 1)])


def _compute_dyn_tile(domain: Domain, operands: Sequence[Tensor], attrs: Attrs, _: Index) -> Tensor:
    x, vector = operands
    counts = [as_index(vector.load(domain.index(axis))) for axis in range(len(attrs["reps"]))]
    for count in counts:
        domain.require(count >= 1, "shape-mismatch")
    # A count is capped where the product would wrap. Such a result still exhausts memory.
    shape = [
        size * count.combine("min", BEYOND_ANY_SIZE / size.combine("max", 1))
        for size, count in _aligned(x.shape, counts, domain.index(1))
    ]
    return _compute_tile(domain, operands, attrs, tuple(shape))


def _pick_dyn_tile(choose: Choices, seed: TensorType) -> Pick:
    length = choose.one_of((1, 2, 1, 2, 3, 0))
    most = max([count for count in (1, 2, 3) if count**length <= room(seed.shape)])
    return Pick((Wanted(seed), Wanted(TensorType((length,), index_dtype(choose)), (1, most))))


declare(
    Operator(
        name="dyn.tile",
        family="manipulate",
        summary="`tile` by the counts in a vector. One below 1 traps with `shape-mismatch`. The checker "
        "fills in `reps`.",
        arguments=("x", "reps"),
        dtypes=DTYPES,
        attributes=(Attribute("reps", INTS, (), always_written=True),),
        resolve=spell_length("reps"),
        rule=lambda checks, xs, attrs: TensorType(
            (ANY,) * max(len(xs[0].shape), len(attrs["reps"])), xs[0].dtype
        ),
        reference=lambda xs, attrs: np.tile(xs[0], _requested_counts(xs)),
        result_size=_dyn_tile_size,
        compute=_compute_dyn_tile,
        pick=_pick_dyn_tile,
    )
)
