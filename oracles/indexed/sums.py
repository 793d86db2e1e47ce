"""Compares sums, products and extremes whose order cannot matter, by breaking each into pieces.

A piece is a product of factors, gathered over a box of indices. Integers form a ring even though they wrap,
so products spread over sums, and sums change order. Floats do so only as real numbers.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple, Protocol

from ircheck.ir.dtypes import FLOATS, ITEM_BYTES
from ircheck.ops.layout import replaced
from ircheck.oracles.indexed import elements, indices
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.polynomials import ONE, ZERO, Poly, Shape, flattened, product
from ircheck.oracles.indexed.rewriting import Rewriter, moves
from ircheck.oracles.indexed.structure import polynomials_of, subterms
from ircheck.oracles.symbolic.terms import Term

_IDEMPOTENT = ("min", "max", "and", "or")
# Negating the operands and the result of one gives the other.
_DUALS = {"min": "max", "max": "min", "and": "or", "or": "and"}
_MOST_MAPPINGS, _MOST_CUTS, _LONGEST_UNROLLED = 64, 10, 4


class Comparing(Protocol):
    def same(self, a: Term, b: Term, facts: Facts) -> bool: ...

    def same_sizes(self, a: Sequence[Poly], b: Sequence[Poly], facts: Facts) -> bool: ...


class _Product(NamedTuple):
    """Gathered over the places that `facts` has and the whole comparison has not."""

    scale: Fraction
    facts: Facts
    factors: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class _Piece:
    """`left` and `right` say how often each side has it."""

    places: Shape
    extents: Shape
    factors: tuple[Term, ...]
    left: Fraction
    right: Fraction


class _Infinite(Exception):
    """An infinity or a NaN is no real number."""


def same_when_regrouped(a: Term, b: Term, facts: Facts, comparing: Comparing) -> bool:
    exact = a.dtype not in FLOATS or facts.session.reals
    tops = [term.value.how if term.op == "reduce" else term.op for term in (a, b)]
    ways = [how for how in _IDEMPOTENT if how in tops and (a.dtype == "bool" or how in ("min", "max"))]
    ring = ("add", "sub", "neg", "mul", *(("div",) if a.dtype in FLOATS else ()))
    ways += ["add"] if exact and any(top in ring for top in tops) else []
    reductions = [term for term in subterms([a, b]) if term.op == "reduce"]
    ways += ["mul"] if exact and "mul" in tops and any(each.value.how == "mul" for each in reductions) else []
    short = any(_is_short(extent) for each in reductions for extent in each.value.extents)
    try:
        return any(
            _Regrouping(facts, how, a.dtype, comparing, unrolls).same(a, b)
            for unrolls in (False, True)[: 1 + short]
            for how in ways
        )
    except _Infinite:
        return False


def _is_short(extent: Poly) -> bool:
    return 1 < (extent.constant or 0) <= _LONGEST_UNROLLED


@dataclass(frozen=True, slots=True)
class _Regrouping:
    outer: Facts
    how: str
    dtype: str
    comparing: Comparing
    unrolls: bool

    def same(self, a: Term, b: Term) -> bool:
        left = [piece for each in self._products(a, self.outer) for piece in self._pieces(each)]
        right = [piece for each in self._products(b, self.outer) for piece in self._pieces(each)]
        return self._balanced([*left, *[replace(each, left=Fraction(0), right=each.left) for each in right]])

    def _products(self, term: Term, facts: Facts) -> list[_Product]:
        facts.terms.work.spend()
        if term.op == self.how:
            return [each for arg in term.args for each in self._products(arg, facts)]
        if term.op == "reduce" and term.value.how == self.how:
            extents = term.value.extents
            return self._over(term, facts, (ZERO,) * len(extents), extents, _MOST_CUTS)
        if term is facts.terms.constant(elements.identity(self.how, self.dtype), self.dtype):
            return []
        negates = term.op == ("neg" if self.dtype in FLOATS else "not")
        if negates and self.how in _DUALS:
            duals = replace(self, how=_DUALS[self.how])._products(term.args[0], facts)
            return [each._replace(factors=(facts.terms.unary(term.op, *each.factors),)) for each in duals]
        found = self._spread(term, facts) if self.how == "add" else None
        return [_Product(Fraction(1), facts, (term,))] if found is None else found

    def _spread(self, term: Term, facts: Facts) -> list[_Product] | None:
        real = self.dtype in FLOATS
        match term.op:
            case "constant":
                if not math.isfinite(term.value):
                    raise _Infinite
                return [_Product(Fraction(term.value), facts, ())]
            case "index":
                return self._counted(term.value, facts)
            case "cast" if real and term.args[0].op == "index":
                count = term.args[0].value
                return self._counted(count, facts) if indices.fits(facts, count, term.args[0].dtype) else None
            case "neg" | "sub":
                negated = [each._replace(scale=-each.scale) for each in self._products(term.args[-1], facts)]
                return negated if term.op == "neg" else self._products(term.args[0], facts) + negated
            case "mul":
                return [
                    _Product(x.scale * y.scale, y.facts, x.factors + y.factors)
                    for x in self._products(term.args[0], facts)
                    for y in self._products(term.args[1], x.facts)
                ]
            case "div" if real:
                scale, factors = Fraction(1), term.args[1:]
                match self._products(term.args[1], facts):
                    case [only] if only.facts is facts and only.scale:
                        scale, factors = only.scale, only.factors
                inverses = tuple([facts.terms.make("inverse", self.dtype, (each,)) for each in factors])
                dividends = self._products(term.args[0], facts)
                return [_Product(x.scale / scale, x.facts, x.factors + inverses) for x in dividends]
        return None

    def _counted(self, count: Poly, facts: Facts) -> list[_Product]:
        def element(factor: Term) -> Term:
            if self.dtype in FLOATS:
                return facts.terms.cast(elements.from_index(facts, Poly.of(factor)), self.dtype)
            return elements.from_index(facts, Poly.of(factor), self.dtype)

        return [
            _Product(Fraction(scale), facts, tuple(map(element, part))) for part, scale in count.ordered()
        ]

    def _over(self, term: Term, facts: Facts, starts: Shape, extents: Shape, cuts: int) -> list[_Product]:
        """A reduction over a part of its box. It is cut again wherever the body changes its formula."""
        inner, index = facts.inside(extents)
        if inner.implies(facts.terms.false):
            return []
        moved = moves(term.value.places, [start + place for start, place in zip(starts, index, strict=True)])
        body = Rewriter(inner, moved).term(term.args[0])
        for axis, at in self._cuts(body, facts, inner, index, extents) if cuts else ():
            head, tail = replaced(extents, axis, at), replaced(extents, axis, extents[axis] - at)
            later = replaced(starts, axis, starts[axis] + at)
            return self._over(term, facts, starts, head, cuts - 1) + self._over(
                term, facts, later, tail, cuts - 1
            )
        return self._products(body, inner)

    def _cuts(
        self, body: Term, facts: Facts, inner: Facts, index: Shape, extents: Shape
    ) -> Iterator[tuple[int, Poly]]:
        """Each is an axis, and a place on it from 0 to its extent."""
        variables = facts.session.variables
        conditions = [each for each in subterms([body]) if each.op in ("natural", "zero")]
        for axis, (place, extent) in enumerate(zip(index, extents, strict=True)):
            if self.unrolls and _is_short(extent):
                yield axis, ONE
            for condition in conditions if place != ZERO else ():
                slope, rest = condition.value.divided(place)
                known = all(each.op == "size" or each in facts.places for each in variables.of(rest))
                if slope.constant in (1, -1) and known and inner.settled(condition) is condition:
                    meets = -rest * slope
                    after = slope != ONE if condition.op == "natural" else meets == ZERO
                    at = elements.not_negative(facts, meets + int(after))
                    yield axis, indices.extreme(facts, "min", at, extent)

    def _pieces(self, gathered: _Product) -> list[_Piece]:
        """Leaves out each place that nothing depends on."""
        outer, variables = self.outer, self.outer.session.variables
        box = {place: extent for place, extent in gathered.facts.places.items() if place not in outer.places}
        used = frozenset[Term]().union(*map(variables.of, gathered.factors), *map(variables.of, box.values()))
        count = ONE
        for place, extent in list(box.items()):
            least = int(self.how in _IDEMPOTENT)
            if place not in used and self.how != "mul" and self._surely(extent - least):
                count = count * box.pop(place)
        repeats = self._counted(count, outer) if self.how == "add" else [_Product(Fraction(1), outer, ())]
        places, extents = tuple(map(Poly.of, box)), tuple(box.values())
        return [
            _Piece(places, extents, gathered.factors + each.factors, gathered.scale * each.scale, Fraction(0))
            for each in repeats
        ]

    def _surely(self, natural: Poly) -> bool:
        """It depends on no place of a piece, and is not negative."""
        outer = self.outer
        if any(
            each.op == "place" and each not in outer.places for each in outer.session.variables.of(natural)
        ):
            return False
        return outer.implies(outer.natural(natural))

    def _balanced(self, pieces: Sequence[_Piece], cuts: int = 3) -> bool:
        groups: list[_Piece] = []
        for piece in pieces:
            for at, group in enumerate(groups):
                if self._same_piece(group, piece):
                    groups[at] = replace(group, left=group.left + piece.left, right=group.right + piece.right)
                    break
            else:
                groups.append(piece)
        uneven = [group for group in groups if not self._even(group)]
        # What one side gathers in one go, the other may gather in parts.
        for whole, part in itertools.permutations(uneven, 2) if cuts else ():
            if (halves := self._cut_like(whole, part)) and self._same_piece(halves[0], part):
                return self._balanced([*halves, *[each for each in groups if each is not whole]], cuts - 1)
        return not uneven

    def _even(self, piece: _Piece) -> bool:
        if self.how in _IDEMPOTENT:
            return bool(piece.left) == bool(piece.right)
        if self.how == "add" and self.dtype not in FLOATS:
            return (piece.left - piece.right) % (1 << 8 * ITEM_BYTES[self.dtype]) == 0
        return piece.left == piece.right

    def _cut_like(self, whole: _Piece, part: _Piece) -> tuple[_Piece, _Piece] | None:
        if len(whole.extents) != len(part.extents) or not all(
            map(self._surely, whole.extents + part.extents)
        ):
            return None
        for axis, (extent, at) in enumerate(zip(whole.extents, part.extents, strict=True)):
            if extent != at and self._surely(extent - at):
                extents = replaced(whole.extents, axis, extent - at)
                inner, index = self.outer.inside(extents)
                factors = _moved(whole, inner, replaced(index, axis, index[axis] + at))
                tail = replace(whole, places=index, extents=extents, factors=factors)
                return replace(whole, extents=replaced(whole.extents, axis, at)), tail
        return None

    def _same_piece(self, a: _Piece, b: _Piece) -> bool:
        self.outer.terms.work.spend()
        if len(a.factors) != len(b.factors) or not all(map(self._surely, a.extents + b.extents)):
            return False
        if len(a.extents) < len(b.extents):
            a, b = b, a
        inner, index = self.outer.inside(a.extents)
        ours = _moved(a, inner, index)
        mappings = itertools.islice(self._mappings(a, b, inner, index), _MOST_MAPPINGS)
        return any(self._same_factors(ours, _moved(b, inner, each), inner) for each in mappings)

    def _mappings(self, a: _Piece, b: _Piece, inner: Facts, index: Shape) -> Iterator[Shape]:
        """Indices of `b`. Each goes through its box just once, as `index` goes through that of `a`."""
        same_sizes, count = self.comparing.same_sizes, len(index)
        if not same_sizes([product(a.extents)], [product(b.extents)], self.outer):
            return
        flips = itertools.product((False, True), repeat=count) if _runs_back(a, b) else [(False,) * count]
        for flipped in flips:
            for order in itertools.permutations(range(count)):
                self.outer.terms.work.spend()
                extents = [a.extents[axis] for axis in order]
                places = [
                    a.extents[axis] - 1 - index[axis] if flipped[axis] else index[axis] for axis in order
                ]
                if count == len(b.extents) and same_sizes(extents, b.extents, self.outer):
                    yield tuple(places)
                elif count != len(b.extents) or list(order) == sorted(order):
                    yield indices.unflattened(inner, flattened(extents, places), b.extents)

    def _same_factors(self, ours: Sequence[Term], theirs: Sequence[Term], facts: Facts) -> bool:
        unpaired = list(theirs)
        for factor in ours:
            partner = next((each for each in unpaired if self.comparing.same(factor, each, facts)), None)
            if partner is None:
                return False
            unpaired.remove(partner)
        return True


def _moved(piece: _Piece, facts: Facts, index: Sequence[Poly]) -> tuple[Term, ...]:
    return tuple(map(Rewriter(facts, moves(piece.places, index)).term, piece.factors))


def _runs_back(*pieces: _Piece) -> bool:
    return any(
        scale < 0 and any(factor.op == "place" for factor in monomial)
        for term in subterms([factor for piece in pieces for factor in piece.factors])
        if term.op == "load"
        for poly in polynomials_of(term)
        for monomial, scale in poly.terms.items()
    )
