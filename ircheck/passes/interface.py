"""What a pass is. Ours and a user's are declared the same way."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ircheck.ir.names import unknown_name
from ircheck.ir.nodes import Module
from ircheck.ir.stack import deep_stack
from ircheck.ir.values import Value
from ircheck.ops.hazards import HAZARDS


def hazard_set(names: Collection[str]) -> frozenset[str]:
    """Raises InputError for a name that no hazard has."""
    hazards = frozenset([names] if isinstance(names, str) else names)
    if unknown := hazards - HAZARDS.keys():
        raise unknown_name("hazard", min(unknown), HAZARDS)
    return hazards


@dataclass(frozen=True, slots=True, eq=False)
class Pass:
    """A `Module -> Module` function, with what the oracles need to know of it.

    `reorders_floats` lets its results differ by rounding. `map_args` is for a pass that changes `@main`'s
    parameters: given the module before the pass and its arguments, it gives the arguments for after.
    `assumes` names the hazards that the pass takes never to occur: an input that meets one is excused.
    One that `tidies` is meant to move or drop bindings, so doing that alone counts as a rewrite.
    """

    name: str
    transform: Callable[[Module], Module]
    description: str = ""
    reorders_floats: bool = False
    map_args: Callable[[Module, Sequence[Value]], Sequence[Value]] | None = None
    assumes: frozenset[str] = frozenset()
    tidies: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "assumes", hazard_set(self.assumes))

    def __call__(self, module: Module) -> Module:
        with deep_stack():
            return self.transform(module)
