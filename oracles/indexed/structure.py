"""The terms that this prover adds to those of the symbolic evaluator, and what each is made of.

`op`, and `value`:

natural, zero   a polynomial, for the condition that it is at least 0, or is 0
index           a polynomial, for its value wrapped to the term's integer dtype
load            a `Load`. Out of range it stands for nothing, and no result depends on it
reduce          a `Binder`, whose body is the arguments
state           a number, for that part of what an ordered reduction has gathered so far
inexact         (family, primitive), for a step of an operator whose reference rounds otherwise than it
inverse         nothing: it is one over its argument, a real number
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ircheck.ir.dtypes import Array
from ircheck.oracles.indexed.polynomials import Poly, Shape
from ircheck.oracles.symbolic.terms import Term

VARIABLES = ("size", "place", "state")


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A tensor. `body` is its element at `index`; an input, or the result of an opaque call, has none."""

    dtype: str
    shape: Shape
    index: Shape = ()
    body: Term | None = None
    # The nodes that the body loads.
    reads: tuple[Node, ...] = ()
    # All its elements, if no input decides them.
    value: Array | None = None
    # A node with the same elements in the same order.
    base: Node | None = None
    # Of a constant of integers: its least and its greatest.
    range: tuple[int, int] | None = None


class Load(NamedTuple):
    node: Node
    place: Shape


class InOrder(NamedTuple):
    """A reduction that threads a state from `starts` through each argument, and gives part `which` of it."""

    starts: tuple[Term, ...]
    which: int
    # Set for an inexact operator, whose order of adding may depend on each extent.
    family: Hashable = None


class Binder(NamedTuple):
    """Over each index in the box `extents`. `how` is a primitive that may combine them in any order."""

    how: str | InOrder
    places: Shape
    extents: Shape


def polynomials_of(term: Term) -> Shape:
    match term.op:
        case "natural" | "zero" | "index":
            return (term.value,)
        case "quotient" | "choice":
            return tuple(term.value)
        case "load":
            return tuple(term.value.place)
        case "reduce":
            return tuple(term.value.extents)
    return ()


def parts_of(term: Term) -> list[Term]:
    return [*term.args, *[factor for poly in polynomials_of(term) for factor in poly.factors()]]


def subterms(roots: Iterable[Term], *, bound: bool = True) -> Iterator[Term]:
    """Each once, parents first. Those under a binder only if `bound`."""
    seen, pending = set(), list(roots)[::-1]
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            if bound or term.op != "reduce":
                pending += parts_of(term)[::-1]


def nodes_read(roots: Iterable[Term]) -> tuple[Node, ...]:
    return tuple({term.value.node: None for term in subterms(roots) if term.op == "load"})


def cone(nodes: Iterable[Node], stop: Iterable[Node] = ()) -> dict[Node, None]:
    """These and all that they read, but not what the nodes in `stop` read."""
    found: dict[Node, None] = {}
    pending, closed = list(nodes), set(stop)
    while pending:
        if (node := pending.pop()) not in found:
            found[node] = None
            pending += () if node in closed else node.reads
    return found


@dataclass(slots=True)
class Variables:
    """Finds the sizes, places and states that a term leaves unbound."""

    _known: dict[Term, frozenset[Term]] = field(default_factory=dict)

    def of(self, subject: Term | Poly) -> frozenset[Term]:
        if isinstance(subject, Poly):
            return frozenset[Term]().union(*map(self.of, subject.factors()))
        if subject not in self._known:
            self._known[subject] = self._find(subject)
        return self._known[subject]

    def has_place(self, subject: Term | Poly) -> bool:
        return any(each.op == "place" for each in self.of(subject))

    def _find(self, term: Term) -> frozenset[Term]:
        if term.op in VARIABLES:
            return frozenset([term])
        inner = frozenset[Term]().union(*map(self.of, term.args))
        if term.op == "reduce":
            own = [place.factor for place in term.value.places]
            inner = frozenset(each for each in inner if each.op != "state" and each not in own)
        return inner.union(*map(self.of, polynomials_of(term)))


def about_indices(condition: Term) -> bool:
    """Whether it is made of conditions on polynomials alone."""
    if condition.dtype != "bool":
        return False
    if condition.op in ("and", "or", "not"):
        return all(map(about_indices, condition.args))
    return condition.op in ("natural", "zero", "constant")
