"""What programs take and give. A tensor is a NumPy array (of rank 0 for a scalar), a tuple a tuple."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TypeAlias

from ircheck.ir.dtypes import Array


@dataclass(frozen=True, slots=True, eq=False)
class Data:
    """A value of an algebraic data type. It may nest very deeply, so never recurse on it."""

    constructor: str
    fields: tuple[Value, ...] = ()

    def __repr__(self) -> str:
        return f"{self.constructor}(...)" if self.fields else self.constructor


@dataclass(slots=True, eq=False, repr=False)
class Cell:
    """What a reference points to."""

    content: Value


class FunctionValue(ABC):
    """A function that a program returned. Python can call it; comparisons cannot look inside it."""

    __slots__ = ()

    @abstractmethod
    def __call__(self, *args: Value) -> Value: ...


Value: TypeAlias = "Array | tuple[Value, ...] | Data | Cell | FunctionValue"
