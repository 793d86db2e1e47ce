"""A compiler's own passes as a table, and pipelines drawn from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ircheck.choices import Choices

# Given the programs before and after a pass, it gives two that must mean the same. It may raise Unsupported.
Purpose: TypeAlias = Callable[[Any, Any], tuple[Any, Any]]


@dataclass(frozen=True, slots=True)
class Listing:
    """`code` is Python for the pass, so that a campaign and a standalone script run the very same one."""

    code: str
    description: str
    # How often a drawn pipeline takes it. With 0 it has a fixed place, or is there only to be named.
    weight: int = 2
    rounds: bool = False
    tidies: bool = False
    assumes: frozenset[str] = frozenset()
    # For a pass that is meant to change the meaning; and the float dtype that one may compute in instead.
    purpose: Purpose | None = None
    precision: str | None = None


def draw_passes(choose: Choices, weights: Mapping[str, int], longest: int) -> tuple[str, ...]:
    """From one to `longest` of the names; none if no name has any weight."""
    weighted = [(weight, name) for name, weight in weights.items() if weight]
    return tuple([choose.weighted(weighted) for _ in range(choose.between(1, longest) if weighted else 0)])
