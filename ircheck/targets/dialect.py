"""What a compiler's format can say, as plain data. The generator keeps to it, and names no compiler."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ircheck.ir.dtypes import DTYPES
from ircheck.ir.nodes import OpCall
from ircheck.ir.types import Type
from ircheck.targets.interface import EVERYTHING, Support

# Arithmetic on these wraps around even in a compiler that leaves overflow undefined, as C does.
NARROW_INTEGERS = frozenset({"int8", "int16", "uint8", "uint16"})


def _always(_: object) -> bool:
    return True


@dataclass(frozen=True, slots=True, repr=False)
class Dialect:
    """The defaults are our whole language. Workers get it by pickle, so its functions are not lambdas."""

    name: str
    support: Support = EVERYTHING
    # For limits on attributes and shapes. The calls that tie values together go by `support` alone.
    allows_call: Callable[[OpCall], bool] = _always
    # Whether refs, functions or data types, each as a kind, may stand in signatures and in other types.
    allows_type: Callable[[Type], bool] = _always
    # A function calls only itself, and as its last step, so all recursion can be written as loops.
    loops_only: bool = False
    # Statements may forget or claim a tensor's sizes, and functions besides `@main` may take `?` sizes.
    casts_sizes: bool = True
    # A `?` broadcasts if it turns out to be 1.
    stretches_unknown_sizes: bool = True
    # The type arguments of a constructor need not be spelled out.
    infers_type_arguments: bool = True
    # A type parameter may stand for a function or a ref.
    higher_order_generics: bool = True
    # The dtypes on whose extremes (limits, infinities and NaN) operators have defined results.
    defined_edges: frozenset[str] = frozenset(DTYPES)
    # Constants of the other dtypes are kept small. Without this, no statement aims at their edges.
    tames_constants: bool = False
    # Programs also hold what graph optimizers look for, such as chains of matrix products.
    graph_patterns: bool = False
    # The share of graph programs that instead update tensors in refs, for a compiler that writes in place.
    buffer_share: float = 0.0
    # What the rules of its own optimizers look for, in the notation of generators/graphs/idioms.toml.
    idioms: Path | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "defined_edges", frozenset(self.defined_edges))

    def __repr__(self) -> str:
        return f"Dialect({self.name!r})"


NATIVE = Dialect("ircheck")
