"""The state of one program in the making: what is in scope, what is still unused, and what is allowed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from ircheck.choices import Choices
from ircheck.generators.profile import Palette
from ircheck.ir import nodes as n
from ircheck.ir.attrs import VirtualDevice
from ircheck.ir.typeof import type_of
from ircheck.ir.types import DataType, FuncType, RefType, TensorType, TupleType, Type, inner_types

T = TypeVar("T")
# A step of a path is one of these, or the index of a tuple's field.
READ, CALL = -1, -2
# Beyond this many, older sources are out of sight, which keeps the time for a choice constant.
_SIGHT = 60


class PartChoices(Choices):
    """A driver that wants to know which choices belong together, so that it can drop them as one."""

    @abstractmethod
    def part(self, make: Callable[[], T]) -> T:
        """Runs `make`, whose choices are one part of the program."""


def part(choose: Choices, make: Callable[[], T]) -> T:
    return choose.part(make) if isinstance(choose, PartChoices) else make()


@dataclass(slots=True, eq=False)
class Source:
    """A value within reach: a variable or global, then projections, reads and calls."""

    root: n.Var | n.Global
    steps: tuple[int, ...]
    type: Type
    # It may depend on the program's input.
    dynamic: bool
    # Every source with this root, the root's own first.
    family: list[Source]
    # Nothing has used it yet. Choices prefer such sources, which keeps most of a program live.
    pending: bool = True
    pure: bool = False
    # What the root is bound to, where that may be written a second time.
    value: n.Expr | None = None


# A production gives None, or False, where it does not apply. The integer is the nesting left to it.
ExprRule: TypeAlias = Callable[["Context", Type, int], n.Expr | None]
StatementRule: TypeAlias = Callable[["Context", int], bool]


@dataclass(frozen=True, slots=True)
class Grammar:
    """Each production is listed as often as it should be chosen, and with the features that it needs."""

    leaf: Callable[[Context, Type, int], n.Expr]
    expressions: Sequence[tuple[ExprRule, frozenset[str]]]
    statements: Sequence[tuple[StatementRule, frozenset[str]]]


@dataclass(slots=True, eq=False)
class Context:
    choose: Choices
    palette: Palette
    grammar: Grammar
    features: frozenset[str]
    # Nodes left to spend. Once they are gone, all that is still open is closed in the shortest way.
    fuel: int
    functions: dict[str, n.Function] = field(default_factory=dict)
    types: dict[str, n.TypeDef] = field(default_factory=dict)
    devices: list[VirtualDevice] = field(default_factory=list)
    scope: list[Source] = field(default_factory=list)
    bindings: list[n.Binding] = field(default_factory=list)
    # No effect is allowed here.
    pure: bool = False
    serial: int = 0
    dynamic_uses: int = 0
    dynamic_uses_before: int = 0
    most_types: int = 5
    in_parts: bool = field(init=False)

    def __post_init__(self) -> None:
        self.in_parts = isinstance(self.choose, PartChoices)

    def expr(self, type_: Type, depth: int) -> n.Expr:
        """Any expression of that type."""
        if self.in_parts:
            return part(self.choose, lambda: self._expr(type_, depth))
        return self._expr(type_, depth)

    def _expr(self, type_: Type, depth: int) -> n.Expr:
        if depth > 0 and self.choose.chance(0.4) and self.fuel > 0:
            for _ in range(2):
                rule, needs = self.choose.one_of(self.grammar.expressions)
                made = rule(self, type_, depth - 1) if needs <= self.features else None
                if made is not None:
                    self.fuel -= 1
                    return made
        return self.grammar.leaf(self, type_, depth)

    def statement(self, depth: int, chance: float) -> bool:
        """Adds a statement to the open block, with that chance, if there is fuel."""
        if not self.choose.chance(chance) or self.fuel <= 0:
            return False
        outer, self.dynamic_uses_before = self.dynamic_uses_before, self.dynamic_uses
        self.fuel -= 1
        for _ in range(8):
            rule, needs = self.choose.one_of(self.grammar.statements)
            if needs <= self.features and rule(self, depth):
                break
        self.dynamic_uses_before = outer
        return True

    def fresh_name(self, stem: str) -> str:
        self.serial += 1
        return f"{stem}{self.serial}"

    def new_var(self, stem: str, type_: Type) -> n.Var:
        """At times it has the name of another, which misleads code that goes by names."""
        if self.choose.chance(0.06) and self.scope:
            return n.Var(self.choose.one_of(self.visible()).root.name, type_)
        return n.Var(self.fresh_name(stem), type_)

    def declare(self, root: n.Var | n.Global, dynamic: bool = True) -> Source:
        """Brings a name into scope, with all that can be reached from it."""
        family: list[Source] = []

        def reach(type_: Type, steps: tuple[int, ...]) -> None:
            family.append(Source(root, steps, type_, dynamic, family))
            if isinstance(type_, TupleType):
                for index, inner in enumerate(type_.fields):
                    reach(inner, (*steps, index))
            elif isinstance(type_, RefType):
                reach(type_.content, (*steps, READ))
            elif isinstance(type_, FuncType) and not type_.generic:
                reach(type_.result, (*steps, CALL))

        reach(root.type, ())
        self.scope += family
        return family[0]

    def bind(self, value: n.Expr, stem: str = "v") -> Source:
        var = self.new_var(stem, type_of(value))
        self.bindings.append(n.Binding(var, value))
        source = self.declare(var, self.dynamic_uses > self.dynamic_uses_before)
        source.value = value
        return source

    def hidden(self, value: n.Expr, stem: str) -> n.Var:
        """Binds a variable that stays out of reach of other productions."""
        self.fuel -= 2
        self.bindings.append(n.Binding(self.new_var(stem, type_of(value)), value))
        return self.bindings[-1].var

    def discard(self, value: n.Expr) -> None:
        """Runs `value` for its effects."""
        self.bindings.append(n.Binding(n.Var("_", type_of(value)), value))

    def visible(self) -> list[Source]:
        """The latest first, so that the simplest choice is the nearest."""
        return self.scope[: -_SIGHT - 1 : -1]

    def tensors(self) -> list[Source]:
        """Tensors that are at hand with no call."""
        return [each for each in self.visible() if type(each.type) is TensorType and CALL not in each.steps]

    def handles(self) -> list[Source]:
        """The refs and functions that may be passed around as values."""
        closures = "closure" in self.features
        return [
            each
            for each in self.visible()
            if type(each.type) is RefType
            or (closures and type(each.type) is FuncType and not each.type.generic)
        ]

    def pick(self, sources: Sequence[Source]) -> Source:
        if len(sources) == 1:
            return sources[0]
        return self.choose.weighted([((5 if s.pending else 1) * (2 if s.dynamic else 1), s) for s in sources])

    def use(self, source: Source) -> None:
        steps = source.steps
        self.fuel -= 1 + len(steps)
        self.dynamic_uses += source.dynamic
        if len(source.family) == 1:
            source.pending = False
            return
        for other in source.family:
            shared = min(len(steps), len(other.steps))
            if other.steps[:shared] == steps[:shared]:
                # Whoever gets a ref may write to it, so its content is worth another read.
                other.pending = READ in other.steps[shared:] and CALL not in other.steps
            elif CALL in steps and CALL in other.steps:
                other.pending = False

    @contextmanager
    def block(self) -> Iterator[list[n.Binding]]:
        """A nested scope, which collects its own bindings."""
        outer, size = self.bindings, len(self.scope)
        self.bindings = []
        yield self.bindings
        self.bindings = outer
        del self.scope[size:]

    @contextmanager
    def restricted(self, keep: Callable[[Source], bool], *without: str, pure: bool = False) -> Iterator[None]:
        """Hides sources and turns features off. What is declared meanwhile goes out of scope after."""
        saved = self.scope, self.features, self.pure
        self.scope = [source for source in self.scope if keep(source)]
        self.features = self.features.difference(without)
        self.pure = self.pure or pure
        yield
        self.scope, self.features, self.pure = saved

    def effect_free(self, source: Source) -> bool:
        """Whether code that may have no effect can use this source."""
        if source.family[0].pure:
            return True
        return READ not in source.steps and CALL not in source.steps and self.is_plain(source.type)

    def holds(self, type_: Type, kinds: type | tuple[type, ...]) -> bool:
        """Whether a type of those kinds is part of this one, the fields of data types included."""
        return type(type_) is not TensorType and any(isinstance(each, kinds) for each in self._parts(type_))

    def can_spell(self, type_: Type) -> bool:
        """Whether the dialect can write this type in a signature."""
        return all(map(self.palette.dialect.allows_type, self._parts(type_)))

    def _parts(self, type_: Type) -> list[Type]:
        parts, seen = [type_], set()
        for each in parts:
            if type(each) is not TensorType:
                parts += inner_types(each)
            if isinstance(each, DataType) and each.name not in seen:
                seen.add(each.name)
                parts += [field for option in self.types[each.name].constructors for field in option.fields]
        return parts

    def is_plain(self, type_: Type) -> bool:
        """Whether its values can be compared: they hold no function and no ref."""
        return not self.holds(type_, (FuncType, RefType))


# What is turned off in code that may have no effect.
EFFECTFUL_FEATURES = ("ref", "debug", "closure", "global", "recursion", "prelude")
