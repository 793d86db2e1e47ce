"""Helps a `pick` to fit its seed to an operator, and to keep the result tiny."""

from collections.abc import Sequence
from typing import Any

from ircheck.choices import Choices
from ircheck.ir.dims import Dim
from ircheck.ir.dtypes import INTEGERS
from ircheck.ir.types import TensorType
from ircheck.ops.declaration import Pick, Wanted

TINY_RANK = 5
_TINY_ELEMENTS = 96
_USUAL_NAMED_SIZE = 3
_LEAST_ROOM = 4


def alone(x: TensorType, **attrs: Any) -> Pick:
    return Pick((Wanted(x),), attrs)


def ranked(seed: TensorType, least: int, most: int = TINY_RANK) -> TensorType:
    """The seed, with axes added or dropped in front if its rank is out of range."""
    missing = least - len(seed.shape)
    if missing > 0:
        return TensorType((1,) * (missing - 1) + (2,) + seed.shape, seed.dtype)
    return TensorType(seed.shape[max(len(seed.shape) - most, 0) :], seed.dtype)


def nonempty(seed: TensorType) -> TensorType:
    return TensorType(tuple([dim or 1 for dim in seed.shape]), seed.dtype)


def least_size(dim: Dim) -> int:
    """The size that a pick may count on."""
    return dim if isinstance(dim, int) else 1


def room(shape: Sequence[Dim]) -> int:
    """By what factor a tensor may grow. One that is not tiny may still grow a little."""
    elements = 1
    for dim in shape:
        elements *= max(dim, 1) if isinstance(dim, int) else _USUAL_NAMED_SIZE
    return max(_TINY_ELEMENTS // elements, _LEAST_ROOM)


def small_size(choose: Choices, most: int) -> int:
    return min(choose.one_of((2, 1, 3, 2, 1, 3, 2, 4, 3, 4, 5, 0)), most)


def any_axis(choose: Choices, rank: int) -> int:
    axis = choose.below(rank)
    return axis - rank if choose.chance(0.3) else axis


def some_axes(choose: Choices, rank: int) -> list[int]:
    """One or more, mostly in rising order. The rank is at least 1."""
    axes = choose.shuffled(range(rank))[: choose.between(1, rank) if choose.chance(0.5) else 1]
    return axes if choose.chance(0.2) else sorted(axes)


def respelled(choose: Choices, axes: Sequence[int], rank: int) -> tuple[int, ...]:
    """The same axes, at times counted from the end."""
    if not choose.chance(0.3):
        return tuple(axes)
    return tuple([axis if choose.chance(0.3) else axis - rank for axis in axes])


def index_dtype(choose: Choices) -> str:
    return choose.one_of(INTEGERS) if choose.chance(0.15) else choose.one_of(("int32", "int64"))
