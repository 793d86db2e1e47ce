"""What can run a program. Our engines and a user's are declared the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ircheck.ir.nodes import Module
from ircheck.ir.runs import Budget, Hooks, Run
from ircheck.ir.values import Value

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
    """What generated programs may use. None allows everything."""

    features: frozenset[str] | None = None
    operators: frozenset[str] | None = None
    dtypes: frozenset[str] | None = None

    def __and__(self, other: "Support") -> "Support":
        def both(left: frozenset[str] | None, right: frozenset[str] | None) -> frozenset[str] | None:
            return right if left is None else left if right is None else left & right

        return Support(
            both(self.features, other.features),
            both(self.operators, other.operators),
            both(self.dtypes, other.dtypes),
        )


class Executable(Protocol):
    def __call__(self, args: Sequence[Value], budget: Budget, hooks: Hooks, /) -> Run: ...


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """`compile` turns a checked module into something that runs its `@main`.

    A run that meets one of the `undefined` hazards is inconclusive, and so is one that traps unless the
    target `keeps_traps`.
    """

    name: str
    compile: Callable[[Module], Executable]
    supports: Support = Support()
    undefined: frozenset[str] = frozenset()
    keeps_traps: bool = False
