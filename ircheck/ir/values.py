"""What programs take and give. A tensor is a NumPy array (of rank 0 for a scalar), a tuple a tuple."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ircheck.ir.dtypes import Array


@dataclass(frozen=True, slots=True, eq=False)
class Data:
    """A value of an algebraic data type. It may nest very deeply, so never recurse on it."""

    constructor: str
    fields: tuple[Value, ...] = ()

    def __repr__(self) -> str:
        return f"{self.constructor}(...)" if self.fields else self.constructor

    def __reduce__(self) -> tuple[object, ...]:
        # Pickle would recurse on a long list.
        return _unflatten, (_flatten(self),)


@dataclass(slots=True, eq=False, repr=False)
class Cell:
    """What a reference points to."""

    content: Value


class FunctionValue(ABC):
    """A function that a program returned. Python can call it, but cannot look inside it."""

    __slots__ = ()

    @abstractmethod
    def __call__(self, *args: Value) -> Value: ...


Value: TypeAlias = Array | tuple["Value", ...] | Data | Cell | FunctionValue

# A leaf, or a constructor's name (None for a tuple) with the positions of its fields.
_Entry: TypeAlias = "Array | Cell | FunctionValue | tuple[str | None, list[int]]"


def detached(value: Value) -> Value:
    """The value with arrays of its own, for code that may write to them.

    A ref stays the same ref, so that a closure still shares it, and gets a copy of its content.
    """
    root = Cell(value)
    cells, seen = [root], {id(root)}
    for cell in cells:
        entries = _flatten(cell.content)
        for at, entry in enumerate(entries):
            if isinstance(entry, np.ndarray):
                entries[at] = entry.copy()
            elif isinstance(entry, Cell) and id(entry) not in seen:
                seen.add(id(entry))
                cells.append(entry)
        cell.content = _unflatten(entries)
    return root.content


def _flatten(root: Value) -> list[_Entry]:
    entries: list[_Entry] = []
    positions: dict[int, int] = {}
    pending = [root]
    while pending:
        value = pending[-1]
        fields = value.fields if isinstance(value, Data) else value if isinstance(value, tuple) else ()
        if missing := [field for field in fields if id(field) not in positions]:
            pending += missing
        elif id(pending.pop()) not in positions:
            positions[id(value)] = len(entries)
            name = value.constructor if isinstance(value, Data) else None
            parts = [positions[id(field)] for field in fields]
            entries.append((name, parts) if isinstance(value, Data | tuple) else value)
    return entries


def _unflatten(entries: list[_Entry]) -> Value:
    values: list[Value] = []
    for entry in entries:
        if isinstance(entry, tuple):
            fields = tuple(values[position] for position in entry[1])
            values.append(fields if entry[0] is None else Data(entry[0], fields))
        else:
            values.append(entry)
    return values[-1]
