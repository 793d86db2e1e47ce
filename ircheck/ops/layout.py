"""What the operators that move elements share: axes, sizes, and a tensor seen as lanes along one axis."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from ircheck.ir.dtypes import INTEGERS
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import Kind, list_of
from ircheck.ops.domain import Scalar, Tensor
from ircheck.ops.shapes import OperatorError, axis_of

T = TypeVar("T")

# No tensor has an axis this long, and a few such sizes still add up within an int64.
BEYOND_ANY_SIZE = 2**60


def _bounded(description: str, least: int) -> Kind:
    # Kernels multiply these by sizes, which must not overflow.
    return Kind(description, lambda value: type(value) is int and least <= value < 2**31)


COUNT = _bounded("an integer from 1 to 2^31 - 1", 1)
MARGIN = _bounded("an integer from 0 to 2^31 - 1", 0)
OFFSET = _bounded("an integer that fits int32", -(2**31))
COUNTS = list_of(COUNT, "a list of integers from 1 to 2^31 - 1")


def replaced(items: Sequence[T], axis: int, *new: T) -> tuple[T, ...]:
    return (*items[:axis], *new, *items[axis + 1 :])


def distinct_axes(axes: Sequence[int], rank: int) -> tuple[int, ...]:
    found = tuple([axis_of(axis, rank) for axis in axes])
    if len(set(found)) < len(found):
        raise OperatorError(f"names an axis twice in {list(axes)}")
    return found


def need_rank(operand: TensorType, rank: int, name: str) -> None:
    if len(operand.shape) != rank:
        raise OperatorError(f"needs {name} of rank {rank}, got {operand}")


def need_dtype(operand: TensorType, dtype: str, name: str) -> None:
    if operand.dtype != dtype:
        raise OperatorError(
            f"needs {name} of dtype {dtype}, got {operand.dtype}", hint=f'cast it: cast(..., dtype="{dtype}")'
        )


def need_integers(operand: TensorType, name: str) -> None:
    if operand.dtype not in INTEGERS:
        raise OperatorError(f"needs {name} of an integer dtype, got {operand.dtype}")


def footprint(sizes: Iterable[int]) -> int:
    """The elements that a shape counts for in the memory budget, where an empty axis counts as 1."""
    return math.prod([max(size, 1) for size in sizes])


def as_index(value: Scalar) -> Scalar:
    """Any integer as an int64. A uint64 that does not fit stays too large, and does not turn negative."""
    return (value.combine("min", 2**63 - 1) if value.dtype == "uint64" else value).to("int64")


class Lanes:
    """A tensor as `count` lanes of `length` elements along one axis, so that no loop depends on its rank."""

    def __init__(self, tensor: Tensor, axis: int) -> None:
        axis %= len(tensor.shape)
        self.tensor = tensor
        self.length = tensor.shape[axis]
        self.step = tensor.domain.product(tensor.shape[axis + 1 :])
        self.count = tensor.domain.product(replaced(tensor.shape, axis))

    def at(self, lane: Scalar, place: Scalar) -> Scalar:
        return self.tensor.load((lane / self.step * self.length + place) * self.step + lane % self.step)

    def lane_of(self, position: Scalar, length: Scalar | None = None) -> Scalar:
        """The lane of a flat position in this tensor, or in one whose axis has that length instead."""
        span = self.step * (self.length if length is None else length)
        return position / span * self.step + position % self.step

    def place_of(self, position: Scalar, length: Scalar | None = None) -> Scalar:
        return position / self.step % (self.length if length is None else length)
