"""Writes LLVM IR as text, which is many times faster than building it from objects."""

from collections.abc import Iterable, Sequence

from ircheck.ir.runs import TrapKind, Trapped
from ircheck.llvm.jit import Library
from ircheck.llvm.runtime import MAX_PACKED, STATUS, inlinable, routine

# Some of LLVM's passes take quadratic time, so a function with more instructions is compiled at level 0.
_MAX_OPTIMIZED = 2000


class Code:
    """The body of one function. A *word* is an operand of type i64: a register's name or a number."""

    def __init__(self, level: int) -> None:
        self.level = level
        self.block = "entry"
        self.prologue: list[str] = []
        self.lines: list[str] = []
        self.inlined: dict[str, None] = {}
        self.traps: dict[TrapKind, str] = {}
        self.has_loops = False
        self._names = 0
        self._known: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self.prologue) + len(self.lines)

    def register(self) -> str:
        self._names += 1
        return f"%v{self._names}"

    def label(self) -> str:
        self._names += 1
        return f"b{self._names}"

    def do(self, instruction: str) -> None:
        self.lines.append(instruction)

    def value(self, instruction: str) -> str:
        name = self.register()
        self.lines.append(f"{name} = {instruction}")
        return name

    def early(self, instruction: str) -> str:
        """Like `value`, but on entry to the function."""
        name = self.register()
        self.prologue.append(f"{name} = {instruction}")
        return name

    def pure(self, instruction: str) -> str:
        """Like `value`, for an instruction that always gives the same: an earlier copy serves again."""
        name = self._known.get(instruction)
        if name is None:
            name = self._known[instruction] = self.value(instruction)
        return name

    def mark(self) -> int:
        """Call this before code that may not run, and `forget` after it."""
        return len(self._known)

    def forget(self, mark: int) -> None:
        while len(self._known) > mark:
            self._known.popitem()

    def start(self, label: str) -> None:
        self.lines.append(f"{label}:")
        self.block = label

    def jump(self, label: str) -> None:
        self.lines.append(f"br label %{label}")

    def guard(self, condition: object, otherwise: str) -> None:
        """Goes on if the i1 `condition` holds, and else jumps."""
        holds = self.label()
        self.lines.append(f"br i1 {condition}, label %{holds}, label %{otherwise}")
        self.start(holds)

    def trap(self, kind: TrapKind) -> str:
        """The label of a block that traps."""
        if kind not in self.traps:
            self.traps[kind] = self.label()
        return self.traps[kind]

    def call(self, callee: str, words: Iterable[object]) -> str:
        return self.value(f"call i64 {callee}({_arguments(words)})")

    def perform(self, name: str, *words: object) -> None:
        """Calls a function of the runtime that gives nothing."""
        self.lines.append(f"call void {routine(name)}({_arguments(words)})")

    def arithmetic(self, name: str) -> str:
        """A function of arithmetic.ll, as a callee."""
        if self.level == 0:
            return routine(name)
        self.inlined[name] = None
        return f"@{name}"

    def slot(self, base: str, index: int) -> str:
        """The address of a word, some way after the ptr `base`."""
        return self.pure(f"getelementptr i64, ptr {base}, i64 {index}") if index else base

    def address(self, word: str, index: int = 0) -> str:
        return self.slot(self.pure(f"inttoptr i64 {word} to ptr"), index)

    def field(self, word: str, index: int) -> str:
        """A word of a record that never changes."""
        return self.pure(f"load i64, ptr {self.address(word, index)}")

    def fill(self, base: str, words: Sequence[object]) -> None:
        for index, word in enumerate(words):
            self.do(f"store i64 {word}, ptr {self.slot(base, index)}")

    def pack(self, words: Sequence[object]) -> str:
        """A new record in the arena. The empty one is 0."""
        if not words:
            return "0"
        if len(words) <= MAX_PACKED:
            return self.call(routine(f"pack{len(words)}"), words)
        record = self.value(f"call ptr {routine('allocate')}(i64 {8 * len(words)})")
        self.fill(record, words)
        return self.value(f"ptrtoint ptr {record} to i64")

    def finish(self, params: str) -> str:
        """The function's definition, from its parameters on."""
        for kind, label in self.traps.items():
            self.start(label)
            self.perform("stop", STATUS[Trapped(kind)])
            self.do("unreachable")
        return "\n".join([f"({params}) nounwind {{\nentry:", *self.prologue, *self.lines, "}\n"])


def _arguments(words: Iterable[object]) -> str:
    return ", ".join([f"i64 {word}" for word in words])


class Unit:
    """Functions that are compiled together. None names another, so they can go in any LLVM module."""

    def __init__(self) -> None:
        self._by_level: dict[int, dict[str, tuple[str, Code]]] = {}

    def define(self, result: str, name: str, definition: str, code: Code) -> None:
        level = code.level if len(code) <= _MAX_OPTIMIZED else 0
        self._by_level.setdefault(level, {})[name] = f"define {result} @{name}{definition}", code

    def compile(self, library: Library) -> dict[str, int]:
        """Gives each function's address, and empties the unit."""
        addresses: dict[str, int] = {}
        while self._by_level:
            level, functions = self._by_level.popitem()
            texts, codes = zip(*functions.values(), strict=True)
            inlined = {name: inlinable(name) for code in codes for name in code.inlined}
            text = "".join([*texts, *inlined.values()])
            has_loops = any(code.has_loops for code in codes)
            addresses |= library.add(text, level, functions, has_loops=has_loops)
        return addresses
