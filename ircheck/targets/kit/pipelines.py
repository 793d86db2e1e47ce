"""Draws pipelines of a compiler's own passes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from ircheck.choices import Choices

if TYPE_CHECKING:
    from ircheck.targets.kit.interfaces import FormatPass


def draw_passes(choose: Choices, passes: Iterable[FormatPass], longest: int) -> tuple[str, ...]:
    """From one to `longest` names, each drawn by its weight; none if no pass has any."""
    weighted = [(each.weight, each.name) for each in passes if each.weight]
    return tuple([choose.weighted(weighted) for _ in range(choose.between(1, longest) if weighted else 0)])
