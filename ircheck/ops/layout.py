"""What the operators that move elements share: axes, sizes, and a tensor seen as lanes along one axis."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ircheck.ir.dtypes import INTEGERS, Array
from ircheck.ir.types import TensorType
from ircheck.ops.attributes import Kind, list_of
from ircheck.ops.domain import Index, Scalar, Tensor
from ircheck.ops.shapes import OperatorError, ShapeChecks, axis_of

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
        self.axis = axis
        self.length = tensor.shape[axis]
        self.step = tensor.domain.product(tensor.shape[axis + 1 :])
        # Empty lanes need no work, and there may be more of them than memory holds.
        self.count = (self.length > 0).select(tensor.domain.product(replaced(tensor.shape, axis)), 0)

    def reader(self, lane: Scalar) -> Callable[[Scalar], Scalar]:
        """Reads one lane, by place."""
        first = lane / self.step * self.length * self.step + lane % self.step
        return lambda place: self.tensor.load(first + place * self.step)

    def place_of(self, position: Scalar) -> Scalar:
        return position / self.step % self.length

    def summarize(self, summary: Callable[[Scalar], Scalar]) -> Tensor:
        """A vector with one element for each lane."""
        return self.tensor.domain.tabulate_flat((self.count,), self.tensor.dtype, summary)

    def tabulate(self, shape: Index, dtype: str, element: Callable[[Scalar, Scalar], Scalar]) -> Tensor:
        """A tensor with these lanes, of any length. `element` gets a lane and a place in it."""
        length = shape[self.axis]

        def at(position: Scalar) -> Scalar:
            outer = position / self.step
            return element(outer / length * self.step + position % self.step, outer % length)

        return self.tensor.domain.tabulate_flat(shape, dtype, at)


def need_vector_along(checks: ShapeChecks, x: TensorType, axis: int, vector: TensorType, name: str) -> None:
    need_rank(vector, 1, name)
    size = x.shape[axis_of(axis, len(x.shape))]
    checks.equal(vector.shape[0], size, f"the length of {name} and the size of axis {axis}")


def along(vector: Array, axis: int, rank: int) -> Array:
    """A vector, shaped to broadcast along that axis of a tensor. A scalar stays as it is."""
    return vector.reshape(vector.shape + (1,) * (rank - 1 - axis % rank)) if vector.ndim else vector
