"""The open `with` blocks, and the bindings that have been emitted into them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ircheck import ir
from ircheck.builder.errors import BuildError, Place, look_up, user_place
from ircheck.ir.types import free_names, walk_type

Kind: TypeAlias = Literal["module", "function", "block", "dataflow", "if", "branch", "match", "clause"]
Name: TypeAlias = ir.TypeVar | ir.DimVar

# Each thread and each asynchronous task has its own.
_current: ContextVar[Frame | None] = ContextVar("frame", default=None)


@dataclass(eq=False)
class Draft:
    """The module so far. `signatures` also has the functions that are declared or still open."""

    max_nesting: int | None
    functions: dict[str, ir.Function] = field(default_factory=dict)
    signatures: dict[str, tuple[ir.FuncType, bool]] = field(default_factory=dict)
    types: dict[str, ir.TypeDef] = field(default_factory=dict)
    devices: list[ir.VirtualDevice] = field(default_factory=list)
    places: dict[object, Place] = field(default_factory=dict)

    def module(self) -> ir.Module:
        return ir.Module(dict(self.functions), dict(self.types), tuple(self.devices))


@dataclass(eq=False, slots=True)
class Entry:
    """A binding. One that the user did not name may end up nested in its only use."""

    var: ir.Var
    value: ir.Expr
    named: bool
    frame: Frame
    flow: ir.Flow
    place: Place
    uses: int = 0
    captured_at: Place | None = None


@dataclass(eq=False)
class Frame:
    kind: Kind
    draft: Draft
    parent: Frame | None
    place: Place = field(default_factory=user_place)
    open: bool = True
    pure: bool = False
    entries: list[Entry] = field(default_factory=list)
    names: list[Name] = field(default_factory=list)
    wanted: ir.Type | None = None
    result: ir.Expr | None = None
    result_place: Place | None = None
    # For an `if` or a `match`: each finished arm, and the name that its last binding gave its value.
    subject: ir.Type = ir.HOLE
    arms: list[tuple[ir.Clause, str | None]] = field(default_factory=list)

    def outwards(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame is not None:
            yield frame
            frame = frame.parent

    def in_this_function(self) -> Iterator[Frame]:
        for frame in self.outwards():
            yield frame
            if frame.kind == "function":
                return

    def inner(self, kind: Kind, wanted: ir.Type | None = None) -> Frame:
        return Frame(kind, self.draft, self, wanted=wanted)

    def unbound_names(self, *types: ir.Type) -> list[Name]:
        names = dict.fromkeys(name for type_ in types for name in free_names(type_))
        return [name for name in names if not any(name in frame.names for frame in self.outwards())]

    def require_known(self, *types: ir.Type) -> None:
        """Refuses a written type that names something which does not exist here."""
        for name in self.unbound_names(*types):
            hint = "list it in type_params" if isinstance(name, ir.TypeVar) else "bind it with match_cast"
            raise BuildError(f"{name} is not bound here", hint)
        for part in (part for type_ in types for part in walk_type(type_)):
            if isinstance(part, ir.DataType):
                count = len(look_up("type", part.name, self.draft.types).type_params)
                if count != len(part.args):
                    raise BuildError(f"{part.name} takes {count} type argument(s), got {len(part.args)}")

    def refuse_in_dataflow(self, what: str) -> None:
        if any(frame.kind == "dataflow" for frame in self.in_this_function()):
            raise BuildError(f"{what} cannot be in a dataflow block", "move it before or after the block")

    def allow_effect(self, what: str) -> None:
        self.refuse_in_dataflow(f"{what} is an effect, and")
        if any(frame.pure for frame in self.in_this_function()):
            raise BuildError(f"{what} is an effect, and cannot be in a pure function")

    def emit(self, var: ir.Var, value: ir.Expr, named: bool, place: Place | None = None) -> Entry:
        flow = ir.Flow.LOCAL if self.kind == "dataflow" else ir.Flow.PLAIN
        self.entries.append(Entry(var, value, named, self, flow, place or user_place()))
        return self.entries[-1]


@contextmanager
def entered(frame: Frame) -> Iterator[Frame]:
    token = _current.set(frame)
    try:
        yield frame
    finally:
        frame.open = False
        _current.reset(token)


def current_frame(what: str) -> Frame:
    frame = _current.get()
    if frame is None or not frame.open:
        raise BuildError(f"{what} needs an open module", "put it inside `with module():`")
    return frame


def code_frame(what: str) -> Frame:
    """The current frame, which must be one that takes bindings."""
    frame = current_frame(what)
    if frame.kind == "module":
        raise BuildError(f"{what} needs an open function", "put it inside `with function(...):`")
    if frame.kind in ("if", "match"):
        arms = "`with then():` or `with else_():`" if frame.kind == "if" else "`with clause(...):`"
        raise BuildError(f"{what} cannot stand directly in {frame.kind}", f"put it inside {arms}")
    if frame.result_place:
        raise BuildError(
            f"{what} comes after this {frame.kind} gave its value on line {frame.result_place.line}"
        )
    return frame
