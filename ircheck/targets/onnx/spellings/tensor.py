"""A value of the graph that is being written."""

from __future__ import annotations

from dataclasses import dataclass

from ircheck.ir.dims import Shape
from ircheck.ir.dtypes import Array
from ircheck.ir.nodes import OpCall


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    """A `constant` has no name: it is written where it is used, in a form that its user chooses.

    Only the values of our own program know their `shape`, and the `call` that made them of `operands`.
    """

    name: str
    dtype: str
    shape: Shape = ()
    constant: Array | None = None
    call: OpCall | None = None
    operands: tuple[Tensor, ...] = ()

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def number(self) -> float | None:
        """The value of a constant of rank 0."""
        return None if self.constant is None or self.constant.ndim else self.constant.item()


class NeedsNewerOpset(Exception):
    """The opset that was drawn cannot say the program."""
