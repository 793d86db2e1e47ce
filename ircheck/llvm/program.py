"""What the functions of one program share while they are written, and what a run needs of them."""

from array import array
from dataclasses import dataclass

from ircheck.ir import FuncType, Module, Type
from ircheck.llvm.emit import Code
from ircheck.llvm.linker import Linker
from ircheck.llvm.marshal import Heap, Layouts, address_of
from ircheck.llvm.runtime import pointer, runtime


@dataclass(frozen=True, slots=True)
class Logged:
    """A place whose value goes into a log."""

    type: Type
    debug: bool


@dataclass(frozen=True, slots=True)
class External:
    """A function that a back end may run."""

    backend: str
    symbol: str
    type: FuncType


class Program:
    def __init__(self, module: Module, linker: Linker) -> None:
        self.module = module
        self.linker = linker
        self.level = linker.level
        self.layouts = Layouts(module.types)
        self.runtime = runtime()
        self.kernels = linker.kernels
        # Constants, and closures that capture nothing. The IR holds only their addresses.
        self.heap = Heap()
        self.sites: list[Logged | External] = []
        # Arguments travel in these one-word records, so every function has the same native signature.
        self.argument_slots: list[array[int]] = []
        self.longest_function = 0
        self.unwritten: list[tuple[str, array[int]]] = []
        self._globals: dict[str, int] = {}

    def argument(self, index: int) -> str:
        while len(self.argument_slots) <= index:
            self.argument_slots.append(self.heap.record([0]))
        return pointer(address_of(self.argument_slots[index]))

    def site(self, site: Logged | External) -> int:
        self.sites.append(site)
        return len(self.sites) - 1

    def global_closure(self, name: str) -> int:
        """Asking for a global is what gets it compiled."""
        if name not in self._globals:
            closure = self.heap.record([0])
            self._globals[name] = address_of(closure)
            self.unwritten.append((name, closure))
        return self._globals[name]

    def define(self, result: str, definition: str, code: Code, entry: "array[int]") -> None:
        self.linker.define(result, definition, code, entry)
        self.longest_function = max(self.longest_function, len(code))
