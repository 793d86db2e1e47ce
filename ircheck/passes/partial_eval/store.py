"""What references are known to hold at one point of one residual function."""

from collections.abc import Iterable
from typing import NamedTuple

from ircheck.ir import UNIT, RefNew, RefRead, RefType, RefWrite
from ircheck.passes.partial_eval.effects import Effects
from ircheck.passes.partial_eval.let_list import LetList
from ircheck.passes.partial_eval.values import Cell, Partial


class Content(NamedTuple):
    value: Partial
    since: int


class Mark(NamedTuple):
    trail: int
    wiped_at: int


class Changes(NamedTuple):
    """What a stretch of code did to the store."""

    cells: list[Cell]
    wiped_at: int


class Store:
    def __init__(self, lets: LetList, effects: Effects) -> None:
        self._lets = lets
        self._effects = effects
        self._contents: dict[Cell, Content | None] = {}
        self._trail: list[tuple[Cell, Content | None]] = []
        self._wiped_at = 0

    def allocate(self, initial: Partial) -> Partial:
        lets = self._lets
        cell = Cell(lets.scope, initial)
        self._set(cell, initial)
        harmless = not self._effects.holds_function(initial.type)
        return lets.defer(lambda: RefNew(lets.use(initial)), RefType(initial.type), cell, harmless)

    def read(self, ref: Partial) -> Partial:
        cell = ref.static
        if isinstance(cell, Cell) and (known := self._known(cell)):
            return known
        assert isinstance(ref.type, RefType)
        value = self._lets.emit(RefRead(self._lets.mention(ref)), ref.type.content, ref.harmless)
        if isinstance(cell, Cell):
            self._set(cell, value)
        return value

    def write(self, ref: Partial, value: Partial) -> None:
        lets = self._lets

        def code() -> RefWrite:
            return RefWrite(lets.mention(ref), lets.use(value))

        cell = ref.static
        if not isinstance(cell, Cell):
            lets.emit(code(), UNIT)
            # An unknown reference may be any cell that has escaped.
            self.forget_escaped()
            return
        if cell.real or cell.scope is not lets.scope:
            lets.make_real(cell)
            lets.emit(code(), UNIT)
        else:
            # No residual code can read the cell yet, so only the latest write can ever matter.
            lets.change(cell, "postponed", (lets.defer(code, UNIT, None), value))
        self._set(cell, value)

    def forget_escaped(self) -> None:
        self._wiped_at = self._lets.tick()

    def mark(self) -> Mark:
        return Mark(len(self._trail), self._wiped_at)

    def rewind(self, mark: Mark) -> Changes:
        changes = Changes([cell for cell, _ in self._trail[mark.trail :]], self._wiped_at)
        while len(self._trail) > mark.trail:
            cell, content = self._trail.pop()
            self._contents[cell] = content
        self._wiped_at = mark.wiped_at
        return changes

    def join(self, branches: Iterable[Changes]) -> None:
        """One of the branches ran, so whatever any of them changed is unknown."""
        for changes in branches:
            self._wiped_at = max(self._wiped_at, changes.wiped_at)
            for cell in changes.cells:
                if self._contents.get(cell):
                    self._set(cell, None)

    def _known(self, cell: Cell) -> Partial | None:
        content = self._contents.get(cell)
        if content is None:
            return None
        if cell.escaped_at is not None and self._wiped_at > max(cell.escaped_at, content.since):
            return None
        return content.value

    def _set(self, cell: Cell, value: Partial | None) -> None:
        self._trail.append((cell, self._contents.get(cell)))
        self._contents[cell] = Content(value, self._lets.tick()) if value else None
