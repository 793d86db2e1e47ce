"""What is known of sizes and indices at one point of a proof, and what follows from it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ircheck.oracles.indexed.integers import Integers
from ircheck.oracles.indexed.polynomials import ONE, ZERO, Poly, Shape, product
from ircheck.oracles.indexed.structure import Variables
from ircheck.oracles.symbolic.limits import Work
from ircheck.oracles.symbolic.terms import Term, Terms

# No tensor of a source that returns has this many elements, even if an empty axis counts as 1.
TOO_MANY_ELEMENTS = 2**48
_DEEPEST_ESTIMATE = 24


class Session:
    """What all the facts of one path share. With `reals`, floats may be regrouped."""

    def __init__(self, work: Work, largest: int, reals: bool) -> None:
        self.terms, self.integers, self.variables = Terms(work), Integers(work, largest), Variables()
        self.largest, self.reals = largest, reals
        # The shapes of the source's tensors.
        self.footprints: dict[Shape, None] = {}


@dataclass(frozen=True, slots=True, eq=False)
class Facts:
    session: Session
    conditions: tuple[Term, ...] = ()
    # Each place in scope, with its extent.
    places: dict[Term, Poly] = field(default_factory=dict)
    # Lower bounds, for polynomials with no constant term.
    least: dict[Poly, int] = field(default_factory=dict)
    # Sizes that are known to equal something else.
    aliases: dict[Term, Poly] = field(default_factory=dict)
    remembered: dict[object, object] = field(default_factory=dict, init=False)

    @property
    def terms(self) -> Terms:
        return self.session.terms

    def natural(self, poly: Poly) -> Term:
        """The condition that it is not negative."""
        if self.plainly_natural(poly):
            return self.terms.true
        return self.terms.false if self.plainly_natural(-poly - 1) else self._natural(poly)

    def zero(self, poly: Poly) -> Term:
        if self.plainly_natural(poly - 1) or self.plainly_natural(-poly - 1):
            return self.terms.false
        if self.plainly_natural(poly) and self.plainly_natural(-poly):
            return self.terms.true
        return self.terms.make("zero", "bool", (), poly if poly.ordered()[0][1] > 0 else -poly)

    def below(self, index: Poly, size: Poly) -> Term:
        """The condition that an index is in range."""
        return self.terms.both(self.natural(index), self.natural(size - index - 1))

    def negated(self, condition: Term) -> Term:
        if condition.op == "natural":
            return self._natural(-condition.value - 1)
        return self.terms.unary("not", condition)

    def implies(self, condition: Term) -> bool:
        if condition is self.terms.true or condition in self.conditions:
            return True
        if condition not in self.remembered:
            self.remembered[condition] = self.session.integers.impossible(
                [*self.conditions, self.negated(condition)]
            )
        return bool(self.remembered[condition])

    def settled(self, condition: Term) -> Term:
        """A constant, if the facts decide it."""
        if condition.op == "constant":
            return condition
        if self.implies(condition):
            return self.terms.true
        return self.terms.false if self.implies(self.negated(condition)) else condition

    def assuming(self, condition: Term) -> Facts:
        if condition is self.terms.true or condition in self.conditions:
            return self
        key = ("assuming", condition)
        if key not in self.remembered:
            more = replace(
                self, conditions=(*self.conditions, condition), least={**self.least}, aliases={**self.aliases}
            )
            more._learn(condition)
            more.remembered.clear()
            self.remembered[key] = more
        found = self.remembered[key]
        assert isinstance(found, Facts)
        return found

    def inside(self, extents: Sequence[Poly]) -> tuple[Facts, Shape]:
        """An arbitrary index in a box, and what is known there. An empty box makes anything follow."""
        facts, index = self, []
        for extent in extents:
            if extent == ONE:
                index.append(ZERO)
                continue
            place = self.terms.make("place", "int64", (), len(facts.places))
            index.append(Poly.of(place))
            facts = facts._with_place(place, extent)
        return facts, tuple(index)

    def plainly_natural(self, poly: Poly, depth: int = _DEEPEST_ESTIMATE) -> bool:
        """With no solver, which is slow on products: puts each factor at its worst end, innermost first."""
        if (constant := poly.constant) is not None:
            return constant >= 0
        if poly not in self.remembered:
            self.terms.work.spend()
            least = self.least.get(poly - poly.offset)
            self.remembered[poly] = (least is not None and least + poly.offset >= 0) or (
                depth > 0
                and any(self.plainly_natural(each, depth - 1) for each in self._estimates(poly, depth))
            )
        return bool(self.remembered[poly])

    def _estimates(self, poly: Poly, depth: int) -> Iterator[Poly]:
        """Polynomials that are natural only if this one is."""
        factors = poly.factors()
        factor = max(factors, key=self._innermost)
        slope, rest = poly.divided(Poly.of(factor))
        rising = self.plainly_natural(slope, depth - 1)
        if not rising and not self.plainly_natural(-slope, depth - 1):
            return
        for times, low, high in self._ranges(factor, factors, depth):
            end = low if rising else high
            if end is not None and (share := slope.over(times)) is not None:
                yield share * end + rest
        if factor.op == "quotient":
            dividend, divisor = factor.value
            yield slope * (dividend - divisor + 1 if rising else dividend) + rest * divisor + divisor - 1

    def _innermost(self, factor: Term) -> tuple[int, int]:
        if factor.op == "place":
            return 2, factor.value
        if factor.op != "quotient":
            return 0, factor.serial
        # Of two quotients of one dividend, the coarser is a quotient of the finer.
        monomial, scale = factor.value[1].ordered()[0]
        return (3 if self.session.variables.has_place(factor) else 1), (len(monomial) << 64) + scale

    def _ranges(
        self, factor: Term, beside: Sequence[Term], depth: int
    ) -> Iterator[tuple[Poly, Poly | None, Poly | None]]:
        """Each is a positive multiplier, and the two ends between which that multiple of the factor lies."""
        least = self.least.get(Poly.of(factor))
        if factor.op == "place" and factor in self.places:
            yield ONE, Poly.of(max(least or 0, 0)), self.places[factor] - 1
        elif factor.op == "size":
            yield ONE, Poly.of(max(least or 0, 0)), Poly.of(self.session.largest)
        elif factor.op == "number":
            yield ONE, Poly.of(factor.args[0].range[0]), Poly.of(factor.args[0].range[1])
        elif least is not None:
            yield ONE, Poly.of(least), None
        if factor.op == "quotient":
            dividend, divisor = factor.value
            for finer in beside:
                related = finer is not factor and finer.op == "quotient" and finer.value[0] == dividend
                if related and (ratio := divisor.over(finer.value[1])):
                    yield ratio, Poly.of(finer) - ratio + 1, Poly.of(finer)
            yield divisor, dividend - divisor + 1, dividend
            count = self.places[dividend.factor].over(divisor) if dividend.factor in self.places else None
            if self.plainly_natural(dividend, depth - 1):
                yield ONE, ZERO, count and count - 1

    def _natural(self, poly: Poly) -> Term:
        if poly.constant is not None:
            return self.terms.constant(poly.constant >= 0, "bool")
        common = math.gcd(*[scale for monomial, scale in poly.terms.items() if monomial])
        return self.terms.make("natural", "bool", (), Poly({m: s // common for m, s in poly.terms.items()}))

    def _with_place(self, place: Term, extent: Poly) -> Facts:
        key = ("place", extent)
        if key not in self.remembered:
            ends = self._natural(Poly.of(place)), self._natural(extent - Poly.of(place) - 1)
            more = replace(
                self,
                conditions=(*self.conditions, *ends),
                places={**self.places, place: extent},
                least={**self.least},
            )
            more._learn_natural(extent - 1)
            more.remembered.clear()
            self.remembered[key] = more
        found = self.remembered[key]
        assert isinstance(found, Facts)
        return found

    def _learn(self, condition: Term) -> None:
        if condition.op == "and":
            for part in condition.args:
                self._learn(part)
        elif condition.op == "natural":
            self._learn_natural(condition.value)
        elif condition.op == "zero":
            self._learn_natural(condition.value)
            self._learn_natural(-condition.value)
            self._learn_alias(condition.value)
        elif condition.op == "not":
            denied = condition.args[0]
            if denied.op == "zero" and self.plainly_natural(denied.value):
                self._learn_natural(denied.value - 1)

    def _learn_natural(self, poly: Poly) -> None:
        varying, least = poly - poly.offset, -poly.offset
        self.least[varying] = max(least, self.least.get(varying, least))
        if len(varying.terms) == 1 and least > 0:
            [(monomial, scale)] = varying.terms.items()
            parts = [Poly.of(factor) for factor in monomial]
            # A product of natural numbers is positive only if each is.
            if scale > 0 and varying != product(parts[:1]) and all(map(self.plainly_natural, parts)):
                for part in parts:
                    self._learn_natural(part - 1)

    def _learn_alias(self, zero: Poly) -> None:
        variables = self.session.variables
        if any(each.op != "size" or each in self.aliases for each in variables.of(zero)):
            return
        for size in zero.factors()[::-1]:
            slope, rest = zero.divided(Poly.of(size))
            if size.op == "size" and slope.constant in (1, -1) and size not in variables.of(rest):
                self.aliases[size] = -rest * slope
                return
