"""Fuel: a meet-semilattice with no infinite descending chain. A call unfolds only if its fuel falls.

The code is written over any numbers that compare, negate and subtract, so that `ircheck prove` runs these
very methods on z3 terms. `choose` stands for the one thing that z3 cannot overload, `if`.
"""

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

# An int and a bool in the evaluator; z3 terms in the proofs.
Number: TypeAlias = Any
Truth: TypeAlias = Any


class Top(enum.Enum):
    """The fuel of a function that is not being unfolded: above every sequence."""

    TOP = enum.auto()


TOP = Top.TOP
Levels: TypeAlias = tuple[Number, ...]
Fuel: TypeAlias = Top | Levels


@dataclass(frozen=True)
class Lattice:
    choose: Callable[[Truth, Number, Number], Number]

    def measure(self, times: Sequence[Number], values: Sequence[Number | None], patience: Number) -> Levels:
        """What a call offers: when each argument was made, each one's integer value, and its patience."""
        return (*map(self.clamp, times), *map(self.magnitude, values), self.clamp(patience))

    def clamp(self, number: Number) -> Number:
        return self.choose(number < 0, 0, number)

    def magnitude(self, value: Number | None) -> Number:
        """A counter nears zero from either side. What is not a known integer has nothing to spend."""
        return 0 if value is None else self.choose(value < 0, -value, value)

    def remaining(self, allowance: Number, spent: Number) -> tuple[Number, Truth]:
        """What is left of a counted limit, and whether that lets the evaluator spend more."""
        left = self.clamp(allowance - spent)
        return left, left > 0

    def meet_level(self, held: Number, offered: Number) -> tuple[Number, Truth]:
        fell = offered < held
        return self.choose(fell, offered, held), fell

    def step(self, progress: Truth, held: Number, offered: Number) -> tuple[Number, Truth]:
        """Extends the meet of two sequences by one place."""
        level, fell = self.meet_level(held, offered)
        return level, fell | progress

    def meet(self, held: Fuel, offered: Fuel) -> tuple[Fuel, Truth]:
        """The greatest fuel below both, and whether it is strictly below `held`."""
        if offered is TOP:
            return held, False
        if held is TOP:
            return offered, True
        levels = []
        progress = False
        for mine, theirs in zip(held, offered, strict=True):
            level, progress = self.step(progress, mine, theirs)
            levels.append(level)
        return tuple(levels), progress


FUEL = Lattice(lambda condition, then, otherwise: then if condition else otherwise)
