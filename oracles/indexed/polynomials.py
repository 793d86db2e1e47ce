"""Sizes and indices: polynomials over unbounded integers, in a normal form.

A factor is a term with one of these `op`s, and with this `value`:

size       a dimension that only a run knows; its name
place      one coordinate of an arbitrary index; how many others were in scope when it was bound
quotient   (p, d), for the floor of p / d. It is only ever used where d is positive
choice     (then, otherwise), with the condition as its argument
number     nothing: it is the integer that its argument, an element, holds

A remainder is p - d * quotient(p, d), so an index that is taken apart and put together again cancels.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from ircheck.oracles.symbolic.terms import Term

Monomial: TypeAlias = tuple[Term, ...]


class Poly:
    __slots__ = ("_hash", "terms")

    def __init__(self, terms: Mapping[Monomial, int]) -> None:
        self.terms = {monomial: scale for monomial, scale in terms.items() if scale}
        self._hash = 0

    @staticmethod
    def of(value: Poly | Term | int) -> Poly:
        if isinstance(value, Poly):
            return value
        return Poly({(value,): 1} if isinstance(value, Term) else {(): value})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        self._hash = self._hash or hash(frozenset(self.terms.items()))
        return self._hash

    def __add__(self, other: Poly | int) -> Poly:
        total = dict(self.terms)
        for monomial, scale in Poly.of(other).terms.items():
            total[monomial] = total.get(monomial, 0) + scale
        return Poly(total)

    def __neg__(self) -> Poly:
        return Poly({monomial: -scale for monomial, scale in self.terms.items()})

    def __sub__(self, other: Poly | int) -> Poly:
        return self + -other

    def __mul__(self, other: Poly | int) -> Poly:
        total: dict[Monomial, int] = {}
        for theirs, other_scale in Poly.of(other).terms.items():
            for ours, scale in self.terms.items():
                monomial = tuple(sorted(ours + theirs, key=_serial)) if ours and theirs else ours or theirs
                total[monomial] = total.get(monomial, 0) + scale * other_scale
        return Poly(total)

    @property
    def offset(self) -> int:
        return self.terms.get((), 0)

    @property
    def constant(self) -> int | None:
        return None if any(self.terms) else self.offset

    @property
    def factor(self) -> Term | None:
        """The factor that this is, if it is no more."""
        match list(self.terms.items()):
            case [((factor,), 1)]:
                return factor
        return None

    def factors(self) -> list[Term]:
        return sorted({factor for monomial in self.terms for factor in monomial}, key=_serial)

    def ordered(self) -> list[tuple[Monomial, int]]:
        """The leading term first."""
        return sorted(self.terms.items(), key=lambda term: _rank(term[0]), reverse=True)

    def divided(self, divisor: Poly) -> tuple[Poly, Poly]:
        """Some `whole` and `rest` for which this is `whole * divisor + rest`."""
        if not divisor.terms:
            return ZERO, self
        (lead, lead_scale), whole, rest = divisor.ordered()[0], ZERO, self
        while True:
            for monomial, scale in rest.ordered():
                others = without(monomial, lead)
                if others is not None and scale // lead_scale and (scale % lead_scale == 0 or not monomial):
                    part = Poly({others: scale // lead_scale})
                    whole, rest = whole + part, rest - part * divisor
                    break
            else:
                return whole, rest

    def over(self, divisor: Poly) -> Poly | None:
        """The exact quotient, if there is one."""
        whole, rest = self.divided(divisor)
        return None if rest.terms else whole


Shape: TypeAlias = tuple[Poly, ...]
ZERO, ONE = Poly.of(0), Poly.of(1)


def _serial(factor: Term) -> int:
    return factor.serial


def _rank(monomial: Monomial) -> tuple[int, list[int]]:
    return len(monomial), [factor.serial for factor in reversed(monomial)]


def without(monomial: Monomial, part: Monomial) -> Monomial | None:
    rest = list(monomial)
    for factor in part:
        if factor not in rest:
            return None
        rest.remove(factor)
    return tuple(rest)


def product(sizes: Iterable[Poly]) -> Poly:
    total = ONE
    for size in sizes:
        total = total * size
    return total


def flattened(shape: Sequence[Poly], index: Sequence[Poly]) -> Poly:
    """The row-major position."""
    flat = ZERO
    for size, place in zip(shape, index, strict=True):
        flat = flat * size + place
    return flat
