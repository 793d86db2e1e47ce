"""What a pass is. Ours and a user's are declared the same way."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ircheck.ir.nodes import Module
from ircheck.ir.stack import deep_stack
from ircheck.ir.values import Value


@dataclass(frozen=True, slots=True, eq=False)
class Pass:
    """A `Module -> Module` function, with what the oracles need to know of it.

    `reorders_floats` lets its results differ by rounding. `map_args` is for a pass that changes `@main`'s
    parameters: given the module before the pass and its arguments, it gives the arguments for after.
    """

    name: str
    transform: Callable[[Module], Module]
    description: str = ""
    reorders_floats: bool = False
    map_args: Callable[[Module, Sequence[Value]], Sequence[Value]] | None = None

    def __call__(self, module: Module) -> Module:
        with deep_stack():
            return self.transform(module)
