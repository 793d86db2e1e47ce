"""How a run is bounded, what it may call in Python, and how it ends. Every engine shares these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Function
from ircheck.ir.values import Value

TrapKind: TypeAlias = Literal["no-match", "division-by-zero", "index-out-of-range", "shape-mismatch"]
TRAP_KINDS: tuple[TrapKind, ...] = get_args(TrapKind)
Resource: TypeAlias = Literal["steps", "memory"]

# Calls that are not in tail position may nest this deep. One more exhausts memory.
MAX_CALL_DEPTH = 250_000


@dataclass(frozen=True, slots=True)
class Budget:
    """A step is a call of a function value, `@main` included. Memory is the bytes allocated in all."""

    steps: int = 2_000_000
    memory: int = 1 << 30

    def __post_init__(self) -> None:
        if not all(isinstance(limit, int) for limit in (self.steps, self.memory)):
            raise InputError(f"a budget counts in integers, got steps={self.steps!r}, memory={self.memory!r}")

    def times(self, factor: int) -> "Budget":
        return Budget(self.steps * factor, self.memory * factor)


class Trap(Exception):
    """The program failed in a way that the language defines."""

    def __init__(self, kind: TrapKind) -> None:
        super().__init__(kind)
        self.kind = kind


class BudgetExhausted(Exception):
    def __init__(self, resource: Resource) -> None:
        super().__init__(resource)
        self.resource = resource

    def __str__(self) -> str:
        return f"budget exhausted: out of {self.resource}"


@dataclass(frozen=True, slots=True, eq=False)
class Returned:
    value: Value


@dataclass(frozen=True, slots=True)
class Trapped:
    kind: TrapKind


@dataclass(frozen=True, slots=True)
class Exhausted:
    resource: Resource


Outcome: TypeAlias = Returned | Trapped | Exhausted


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    """`debug` holds each `debug` call's argument; `rounded`, where logged, each inexact call's result."""

    outcome: Outcome
    debug: tuple[Value, ...] = ()
    steps: int | None = None
    rounded: tuple[Value, ...] | None = None

    def result(self) -> Value:
        """The value, or else raises `Trap` or `BudgetExhausted`."""
        if isinstance(self.outcome, Trapped):
            raise Trap(self.outcome.kind)
        if isinstance(self.outcome, Exhausted):
            raise BudgetExhausted(self.outcome.resource)
        return self.outcome.value


@dataclass(frozen=True, slots=True, eq=False)
class Frame:
    """One active call, as the `debug` hook sees it."""

    function: str
    locals: Mapping[str, Value]


Backend: TypeAlias = Callable[[str, Sequence[Value]], Value]


@dataclass(frozen=True, slots=True, eq=False)
class Hooks:
    """The Python code that a run may call.

    `debug` gets each `debug` call's argument and the stack, outermost first (only the interpreter has one).
    `backends` run external functions, by compiler name; with none bound, such a function runs its body.
    """

    debug: Callable[[Value, Sequence[Frame]], None] | None = None
    backends: Mapping[str, Backend] = field(default_factory=dict)


def external_name(function: Function) -> tuple[str, str] | None:
    """The back end that may run this function, and the symbol or pattern that it is told."""
    attrs = function.attrs
    if "Composite" in attrs:
        return attrs["Composite"].partition(".")[0], attrs["Composite"]
    if "Compiler" in attrs:
        return attrs["Compiler"], attrs["global_symbol"]
    return None


DEFAULT_BUDGET = Budget()
NO_HOOKS = Hooks()
