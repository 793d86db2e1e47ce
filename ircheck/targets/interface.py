"""What can run a program. Our engines and a user's are declared the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Protocol

from ircheck.ir.fit import as_value
from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget, Hooks, Returned, Run, Trap, Trapped
from ircheck.ir.values import Value
from ircheck.passes.interface import hazard_set

# The parts of the language that a target may lack and a campaign may turn off.
FEATURES: tuple[str, ...] = (
    "if",
    "tuple",
    "closure",
    "global",
    "recursion",
    "polymorphism",
    "match",
    "ref",
    "dynamic_shape",
    "named_dim",
    "dataflow",
    "attributes",
    "debug",
    "device",
    "prelude",
    "trap",
)


@dataclass(frozen=True, slots=True)
class Support:
    """What generated programs may use. None allows everything.

    `without` takes single pairs of an operator and a dtype away, each written as `"add bool"`.
    """

    features: frozenset[str] | None = None
    operators: frozenset[str] | None = None
    dtypes: frozenset[str] | None = None
    without: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        # Users write sets and lists, and a profile has to be hashable.
        for field in fields(self):
            if (names := getattr(self, field.name)) is not None:
                object.__setattr__(self, field.name, frozenset(names))

    def __and__(self, other: "Support") -> "Support":
        def both(left: frozenset[str] | None, right: frozenset[str] | None) -> frozenset[str] | None:
            return right if left is None else left if right is None else left & right

        return Support(
            both(self.features, other.features),
            both(self.operators, other.operators),
            both(self.dtypes, other.dtypes),
            self.without | other.without,
        )


EVERYTHING = Support()


class Unsupported(Exception):
    """Raised by a target or a pass that cleanly declines a program. That is counted, and is no finding.

    Campaigns count by the message, so it names the kind of thing declined, not the program.
    """


class Untested(Unsupported):
    """Raised by an executable whose run on one input showed nothing. Its other inputs are still run."""


class Executable(Protocol):
    def __call__(self, args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run: ...


def returning(run: Callable[..., object]) -> Executable:
    """An executable of a function that takes `@main`'s arguments, and returns its value or raises `Trap`."""

    def execute(args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run:
        try:
            return Run(Returned(as_value(run(*args))))
        except Trap as trap:
            return Run(Trapped(trap.kind))

    return execute


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """`compile` turns a checked module into something that runs its `@main`.

    A run that meets one of the `undefined` hazards is inconclusive, and so is one that traps unless the
    target `keeps_traps`. One that is `lockstep` takes the interpreter's very steps, and its executables
    take `log_rounding=True`; the floats of any other are judged by error intervals. One that is `contained`
    comes to no harm on a hazard, so it runs every input, and a hazard only excuses a mismatch or an error.
    One that is `approximate` has kernels that are only absolutely accurate, or folds scales into weights:
    a mismatch that this may explain is inconclusive.
    """

    name: str
    compile: Callable[[Module], Executable]
    supports: Support = EVERYTHING
    undefined: frozenset[str] = frozenset()
    keeps_traps: bool = False
    lockstep: bool = False
    contained: bool = False
    approximate: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "undefined", hazard_set(self.undefined))

    @staticmethod
    def from_function(
        name: str, run: Callable[[Module, Sequence[Value]], Value], supports: Support = EVERYTHING
    ) -> "Target":
        """A target from a function that returns `@main`'s value or raises `Trap`. It has no `debug`."""
        quiet = Support(features=frozenset(FEATURES) - {"debug"})
        return Target(name, lambda module: returning(lambda *args: run(module, args)), supports & quiet)
