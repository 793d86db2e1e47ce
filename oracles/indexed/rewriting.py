"""Moves an element to another index, simplifies it under more facts, and puts bodies in place of loads."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence

from ircheck.ir.dtypes import FLOATS
from ircheck.oracles.indexed import elements, indices
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.polynomials import ONE, ZERO, Poly, Shape, product
from ircheck.oracles.indexed.structure import Binder, InOrder, Load, Node, about_indices
from ircheck.oracles.symbolic.terms import Term

# A tensor of integers that is no larger may be a shape, so its elements are looked at right away.
_SHORT_VECTOR = 32


def _never(node: Node) -> bool:
    return False


class Rewriter:
    """`moved` gives places new values, and `replaced` whole terms. Nodes that `opens` takes are expanded."""

    def __init__(
        self,
        facts: Facts,
        moved: Mapping[Term, Poly] | None = None,
        opens: Callable[[Node], bool] = _never,
        replaced: Mapping[Term, Term] | None = None,
    ) -> None:
        self._facts, self._opens = facts, opens
        self._moved = moved or {}
        self._terms = dict(replaced or {})
        self._factors = dict(self._moved)

    def shape(self, polys: Sequence[Poly]) -> Shape:
        return tuple(map(self.poly, polys))

    def poly(self, poly: Poly) -> Poly:
        if all(self._factor(factor).factor is factor for factor in poly.factors()):
            return poly
        self._facts.terms.work.spend(len(poly.terms))
        return sum([product(map(self._factor, part)) * scale for part, scale in poly.terms.items()], ZERO)

    def term(self, term: Term) -> Term:
        if term not in self._terms:
            self._facts.terms.work.spend()
            self._terms[term] = self._rebuilt(term)
        return self._terms[term]

    def _factor(self, factor: Term) -> Poly:
        if factor not in self._factors:
            self._factors[factor] = self._rebuilt_factor(factor)
        return self._factors[factor]

    def _rebuilt_factor(self, factor: Term) -> Poly:
        facts = self._facts
        match factor.op:
            case "quotient":
                return indices.quotient(facts, *self.shape(factor.value))
            case "choice":
                return indices.choice(facts, self.term(factor.args[0]), *self.shape(factor.value))
            case "number":
                return elements.to_index(facts, self.term(factor.args[0]))
        return self.poly(facts.aliases[factor]) if factor in facts.aliases else Poly.of(factor)

    def _rebuilt(self, term: Term) -> Term:
        facts = self._facts
        match term.op:
            case "constant" | "state":
                return term
            case "natural":
                return facts.natural(self.poly(term.value))
            case "zero":
                return facts.zero(self.poly(term.value))
            case "index":
                return elements.from_index(facts, self.poly(term.value), term.dtype)
            case "load":
                node, place = term.value.node, self.shape(term.value.place)
                if node.body and self._opens(node):
                    return element_of(facts, node, place, self._opens)
                return load(facts, node, place)
            case "reduce":
                extents = self.shape(term.value.extents)
                inner, places = facts.inside(extents)
                rewriter = Rewriter(inner, {**self._moved, **moves(term.value.places, places)}, self._opens)
                steps = [rewriter.term(arg) for arg in term.args]
                return reduction(facts, Binder(term.value.how, places, extents), steps)
            case "inexact" | "inverse":
                return facts.terms.make(term.op, term.dtype, tuple(map(self.term, term.args)), term.value)
            case "select":
                # The side that is not taken may load from far out of range.
                condition = self.term(term.args[0])
                condition = facts.settled(condition) if about_indices(condition) else condition
                if condition.op == "constant":
                    return self.term(term.args[1 if condition.value else 2])
        return elements.primitive(facts, term.op, term.dtype, [self.term(arg) for arg in term.args])


def moves(places: Sequence[Poly], index: Sequence[Poly]) -> dict[Term, Poly]:
    return {place.factor: new for place, new in zip(places, index, strict=True) if place.factor}


def element_of(facts: Facts, node: Node, index: Shape, opens: Callable[[Node], bool] = _never) -> Term:
    assert node.body
    key = (node, index, opens)
    if key not in facts.remembered:
        facts.remembered[key] = Rewriter(facts, moves(node.index, index), opens).term(node.body)
    found = facts.remembered[key]
    assert isinstance(found, Term)
    return found


def load(facts: Facts, node: Node, index: Shape) -> Term:
    if node.body and node.body.op == "constant":
        return node.body
    sizes = [size.constant or 0 for size in node.shape]
    place = [each.offset for each in index if each.constant is not None]
    if len(place) == len(index) and all(0 <= at < size for at, size in zip(place, sizes, strict=True)):
        if node.value is not None:
            return facts.terms.constant(node.value[tuple(place)].item(), node.dtype)
        if node.body and node.dtype not in FLOATS and math.prod(sizes) <= _SHORT_VECTOR:
            found = element_of(facts, node, index)
            if _from_sizes(found):
                return found
    return facts.terms.make("load", node.dtype, (), Load(node, index), node.range)


def _from_sizes(term: Term) -> bool:
    if term.op == "select":
        return about_indices(term.args[0]) and all(arg.op == "constant" for arg in term.args[1:])
    return term.op in ("constant", "index") or about_indices(term)


def reduction(facts: Facts, binder: Binder, steps: Sequence[Term]) -> Term:
    how, terms = binder.how, facts.terms
    dtype = steps[how.which if isinstance(how, InOrder) else 0].dtype
    if ZERO in binder.extents:
        if isinstance(how, InOrder):
            return how.starts[how.which]
        return terms.constant(elements.identity(how, dtype), dtype)
    if all(extent == ONE for extent in binder.extents):
        if not isinstance(how, InOrder):
            return steps[0]
        if how.family is None:
            states = {state(facts, number, start.dtype): start for number, start in enumerate(how.starts)}
            return Rewriter(facts, replaced=states).term(steps[how.which])
    return terms.make("reduce", dtype, tuple(steps), binder)


def state(facts: Facts, number: int, dtype: str) -> Term:
    return facts.terms.make("state", dtype, (), number)
