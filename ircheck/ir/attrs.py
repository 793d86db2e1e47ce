"""Attributes of operator calls and functions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class VirtualDevice:
    """A place that `on_device` can name. Type 1 is the CPU; -1 leaves a field open."""

    device_type: int = 1
    device_id: int = 0
    memory_scope: str = ""


class Attrs(Mapping[str, Any]):
    """An immutable, hashable mapping to None, bools, numbers, strings, devices and tuples of them."""

    __slots__ = ("_key", "_values")

    def __init__(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> None:
        self._values = {**(values or {}), **more}
        # Compared as text, because Python takes 0.0 for -0.0 and no NaN for itself.
        self._key = repr(sorted(self._values.items()))

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attrs) and self._key == other._key

    def __repr__(self) -> str:
        return f"Attrs({self._values})"


NO_ATTRS = Attrs()
