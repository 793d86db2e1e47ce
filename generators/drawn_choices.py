"""Choices that come from Hypothesis: one by one for small things, and part by part for programs."""

import functools
import io
from collections.abc import Callable
from typing import TypeVar

from hypothesis import strategies as st

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.building.context import PartChoices

T = TypeVar("T")
_CHANCE_STEPS = 32
_SEED_BYTES = 3
_SWITCHES = 21
_PART_BYTES = _SEED_BYTES + _SWITCHES


@functools.lru_cache(maxsize=1024)
def _below(count: int) -> st.SearchStrategy[int]:
    return st.integers(0, count - 1)


@functools.lru_cache(maxsize=64)
def _bytes(size: int) -> st.SearchStrategy[bytes]:
    return st.binary(min_size=size, max_size=size)


class DrawnChoices(Choices):
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def below(self, count: int) -> int:
        return self._draw(_below(count))

    def chance(self, probability: float) -> bool:
        return self.below(_CHANCE_STEPS) >= _CHANCE_STEPS * (1 - probability)


class _Simplest(Choices):
    def below(self, count: int) -> int:
        return 0

    def chance(self, probability: float) -> bool:
        return False


class DrawnParts(PartChoices):
    """Draws one string of bytes, with a fixed place in it for each outermost part of a program.

    A place holds a seed, and switches for the part and those inside it. Zero, which is rare in a new example
    and is what shrinking tries first, turns a part into the simplest that it can be.

    With a draw for every choice, dropping a statement would shift the meaning of all later draws, so
    shrinking would crawl; and Hypothesis would spend most examples on near copies of earlier ones.
    """

    def __init__(self, draw: st.DrawFn, parts: int) -> None:
        self._unread = io.BytesIO(draw(_bytes(parts * _PART_BYTES)))
        self._source: Choices = _Simplest()
        self._switches = b""

    def below(self, count: int) -> int:
        return self._source.below(count)

    def chance(self, probability: float) -> bool:
        return self._source.chance(probability)

    def part(self, make: Callable[[], T]) -> T:
        outer = self._source, self._switches
        if self._switches:
            seed = self.below(1 << 31)
            on = self._switches[1 + seed % (_SWITCHES - 1)]
        else:
            seed = int.from_bytes(self._unread.read(_SEED_BYTES))
            self._switches = self._unread.read(_SWITCHES)
            on = self._switches[0]
        self._source = SeededChoices(seed) if on and seed else _Simplest()
        made = make()
        self._source, self._switches = outer
        return made
