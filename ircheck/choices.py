"""The narrow source of random choices that operators and generators draw from.

Zero is always the simplest choice, because Hypothesis shrinks toward it: list plain options first.
"""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Choices(ABC):
    @abstractmethod
    def below(self, count: int) -> int:
        """An integer in `range(count)`, each as likely."""

    @abstractmethod
    def chance(self, probability: float) -> bool:
        """True with that probability. It shrinks to False."""

    def between(self, low: int, high: int) -> int:
        """Both ends are included."""
        return low + self.below(high - low + 1)

    def one_of(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def weighted(self, options: Sequence[tuple[int, T]]) -> T:
        ticket = self.below(sum([weight for weight, _ in options]))
        for weight, option in options:
            ticket -= weight
            if ticket < 0:
                return option
        raise AssertionError("the ticket is below the total weight")

    def shuffled(self, items: Sequence[T]) -> list[T]:
        rest = list(items)
        return [rest.pop(self.below(len(rest))) for _ in items]


class SeededChoices(Choices):
    """The fast driver: its choices depend on the seed alone."""

    def __init__(self, seed: int | str) -> None:
        self._source = random.Random(seed)
        self._random = self._source.random

    def below(self, count: int) -> int:
        return int(self._random() * count) if count < 1 << 32 else self._source.randrange(count)

    def chance(self, probability: float) -> bool:
        return self._random() < probability
