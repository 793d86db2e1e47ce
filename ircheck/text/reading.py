"""What the readers of types, constants and expressions share while they turn one file into IR."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from lark import Token

from ircheck.ir import nodes as n
from ircheck.ir.attrs import VirtualDevice
from ircheck.text.limits import MAX_NESTING, TOO_DEEP
from ircheck.text.metadata import Metadata
from ircheck.text.source import Places, Source
from ircheck.text.syntax import Syntax, first_token

T = TypeVar("T")


class Scope(Generic[T]):
    """Names that shadow each other. `leave(mark())` forgets those bound in between."""

    def __init__(self) -> None:
        self.visible: dict[str, T] = {}
        self._shadowed: list[tuple[str, T | None]] = []

    def bind(self, name: str, meaning: T) -> None:
        self._shadowed.append((name, self.visible.get(name)))
        self.visible[name] = meaning

    def mark(self) -> int:
        return len(self._shadowed)

    def leave(self, mark: int) -> None:
        while len(self._shadowed) > mark:
            name, previous = self._shadowed.pop()
            if previous is None:
                del self.visible[name]
            else:
                self.visible[name] = previous


@dataclass(slots=True)
class Definitions:
    """The module so far, from the first file and all that it imports."""

    functions: dict[str, n.Function] = field(default_factory=dict)
    types: dict[str, n.TypeDef] = field(default_factory=dict)
    # By spelling: one in backticks does not hide the operator of its name.
    constructors: dict[str, n.Constructor] = field(default_factory=dict)
    devices: dict[VirtualDevice, None] = field(default_factory=dict)
    places: Places = field(default_factory=dict)
    # Each use of a data type with its number of arguments, to check once all types are defined.
    type_uses: list[tuple[Source, Token, int]] = field(default_factory=list)


@dataclass(slots=True)
class Reading:
    source: Source
    metadata: Metadata
    definitions: Definitions
    depth: int = 0

    def place(self, node: T, token: Token) -> T:
        self.definitions.places[node] = self.source, token
        return node

    def descend(self, syntax: Syntax, levels: int = 1) -> None:
        """The caller takes `levels` off `depth` when it is done."""
        self.depth += levels
        if self.depth > MAX_NESTING:
            raise self.source.error(first_token(syntax), TOO_DEEP, "name the inner parts with let")
