"""What a type rule may ask of its dimensions.

A rule never sees `?`. The checker hands it a fresh name for each one, the interpreter hands it numbers,
and a kernel hands it names for all: one rule is both the type rule and the run-time shape function.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ircheck.ir.dims import Dim, Shape, dim_call


class OperatorError(Exception):
    """Arguments or attributes that an operator refuses. The message goes on from the operator's name."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.hint = hint


@dataclass(frozen=True, slots=True)
class Condition:
    """Something about two sizes that only a run can settle. If it is false, that is `shape-mismatch`."""

    relation: Literal["equal", "at_least", "broadcast"]
    left: Dim
    right: Dim


class ShapeChecks:
    """Refuses what is surely false, and collects in `conditions` what is still open."""

    def __init__(self) -> None:
        self.conditions: list[Condition] = []

    def equal(self, left: Dim, right: Dim, what: str) -> Dim:
        """Requires one size, and gives its better-known spelling."""
        if left == right:
            return left
        if isinstance(left, int) and isinstance(right, int):
            raise OperatorError(f"needs {what} to be equal, got {left} and {right}")
        self.conditions.append(Condition("equal", left, right))
        return right if isinstance(right, int) else left

    def at_least(self, size: Dim, least: Dim, what: str) -> None:
        if not (isinstance(size, int) and isinstance(least, int)):
            self.conditions.append(Condition("at_least", size, least))
        elif size < least:
            raise OperatorError(f"needs {what} to be at least {least}, got {size}")

    def stretch(self, left: Dim, right: Dim) -> Dim:
        """Broadcasts two sizes."""
        if left != right and left != 1 and right != 1:
            if isinstance(left, int) and isinstance(right, int):
                raise OperatorError(f"cannot broadcast a dimension of {left} with one of {right}")
            self.conditions.append(Condition("broadcast", left, right))
        return dim_call("broadcast", left, right)

    def broadcast(self, shapes: Sequence[Shape]) -> Shape:
        rank = max(map(len, shapes))
        result: list[Dim] = [1] * rank
        for shape in shapes:
            for axis, size in enumerate(shape, rank - len(shape)):
                result[axis] = self.stretch(result[axis], size)
        return tuple(result)


def axis_of(axis: int, rank: int) -> int:
    """Counts a negative axis from the end."""
    if not -rank <= axis < rank:
        raise OperatorError(f"has no axis {axis} in a tensor of rank {rank}")
    return axis % rank
