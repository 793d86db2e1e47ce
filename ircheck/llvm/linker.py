"""Collects the functions and kernels of one program or several, and turns them into machine code at once."""

from array import array

from ircheck.llvm.emit import Code, Unit
from ircheck.llvm.jit import Library
from ircheck.llvm.kernels import Kernels


class Linker:
    """Its code is freed with the last program that holds it."""

    def __init__(self, level: int) -> None:
        self.level = level
        self.kernels = Kernels(level)
        self._unit = Unit()
        self._library = Library()
        self._entries: dict[str, array[int]] = {}

    def define(self, result: str, definition: str, code: Code, entry: "array[int]") -> None:
        """Adds a function. `link` puts its address in the first word of `entry`."""
        name = f"function{len(self._entries)}"
        self._unit.define(result, name, definition, code)
        self._entries[name] = entry

    def link(self) -> None:
        self.kernels.link()
        for name, address in self._unit.compile(self._library).items():
            self._entries[name][0] = address
