"""The instance of the scalar domain in which an operator's `compute` runs once, at an arbitrary index."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ircheck.ir.dtypes import FLOATS
from ircheck.ir.runs import TrapKind
from ircheck.ops.domain import Binary, Domain, Index, Relation, Scalar, State, Tensor, Unary
from ircheck.oracles.indexed import elements, indices, rewriting
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.polynomials import Poly, Shape, flattened
from ircheck.oracles.indexed.structure import Binder, InOrder, Node, about_indices, nodes_read
from ircheck.oracles.symbolic.terms import Term


class Opaque(Exception):
    """The `compute` has no formula for one element, as one that sorts has not."""


@dataclass(frozen=True, slots=True, eq=False)
class Requirement:
    """A run traps unless `condition` holds, at each index of the places in `facts`."""

    facts: Facts
    condition: Term


class _Position(Scalar):
    """Remembers the index that it flattens, since taking it apart again is dear."""

    __slots__ = ("index", "shape")
    index: Shape
    shape: Shape


@dataclass(frozen=True, slots=True, eq=False)
class _Loader:
    domain: IndexDomain
    node: Node
    shape: Shape

    def __call__(self, position: Scalar) -> Scalar:
        domain, node, facts = self.domain, self.node, self.domain.facts
        if isinstance(position, _Position) and position.shape == self.shape:
            index = position.index
        else:
            node = node.base or node
            shape = rewriting.Rewriter(facts).shape(node.shape)
            index = indices.unflattened(facts, domain.poly(position), shape)
        return Scalar(domain, node.dtype, rewriting.load(facts, node, index))


class IndexDomain(Domain):
    """For one call. A scalar is a term, or a polynomial if the `compute` made it of sizes and indices alone.

    With a `family`, the operator's reference does not round as its `compute` does, so no float step is
    given a meaning.
    """

    def __init__(self, facts: Facts, family: Hashable = None) -> None:
        self.facts, self._terms, self._family = facts, facts.terms, family
        self.requirements: list[Requirement] = []
        self._operands: list[Node] = []
        # The conditions of the enclosing `when`s, and how many of those and of loops there are.
        self._active, self._depth = self._terms.true, 0
        self._folding = False

    def tensor(self, node: Node, shape: Shape) -> Tensor:
        return Tensor(self.scalars(shape), node.dtype, _Loader(self, node, shape), self, node)

    def operand(self, node: Node, shape: Shape) -> Tensor:
        self._operands.append(node)
        return self.tensor(node, shape)

    def scalars(self, polys: Sequence[Poly]) -> Index:
        return tuple([Scalar(self, "int64", poly) for poly in polys])

    def poly(self, x: Scalar) -> Poly:
        if isinstance(x.raw, Poly):
            return x.raw
        self._refuse_state(x.raw)
        return elements.to_index(self.facts, x.raw)

    def term(self, x: Scalar) -> Term:
        return elements.from_index(self.facts, x.raw) if isinstance(x.raw, Poly) else x.raw

    def constant(self, value: int | float, dtype: str) -> Scalar:
        term = self._terms.constant(value, dtype)
        return Scalar(self, dtype, Poly.of(term.value) if dtype == "int64" else term)

    def unary(self, name: Unary, x: Scalar) -> Scalar:
        if name == "neg" and isinstance(x.raw, Poly):
            return Scalar(self, x.dtype, -x.raw)
        return self._primitive(name, x.dtype, x)

    def binary(self, name: Binary, x: Scalar, y: Scalar) -> Scalar:
        exact = isinstance(x.raw, Poly) and isinstance(y.raw, Poly)
        if exact and (result := elements.arithmetic(self.facts, name, x.raw, y.raw)) is not None:
            return Scalar(self, x.dtype, result)
        return self._primitive(name, x.dtype, x, y)

    def compare(self, name: Relation, x: Scalar, y: Scalar) -> Scalar:
        if isinstance(x.raw, Poly) and isinstance(y.raw, Poly):
            return Scalar(self, "bool", elements.relation(self.facts, name, x.raw, y.raw))
        return self._primitive(name, "bool", x, y)

    def cast(self, x: Scalar, dtype: str) -> Scalar:
        term = self.term(x)
        # A reference converts its operands just as its `compute` does.
        if term.op == "constant" or (term.op == "load" and term.value.node in self._operands):
            return Scalar(self, dtype, elements.primitive(self.facts, "cast", dtype, [term]))
        return self._primitive("cast", dtype, x)

    def select(self, condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
        if isinstance(then.raw, Poly) and isinstance(otherwise.raw, Poly) and about_indices(condition.raw):
            return Scalar(self, "int64", indices.choice(self.facts, condition.raw, then.raw, otherwise.raw))
        return self._primitive("select", then.dtype, condition, then, otherwise)

    def when(self, condition: Scalar, then: Callable[[], Scalar], otherwise: Scalar) -> Scalar:
        if condition.raw is self._terms.false:
            return otherwise
        known = self.facts.assuming(condition.raw) if about_indices(condition.raw) else self.facts
        with self._under(known, condition.raw):
            value = then()
        return self.select(condition, value, otherwise)

    def require(self, condition: Scalar, trap: TrapKind) -> None:
        self.need(condition.raw)

    def need(self, condition: Term) -> None:
        condition = self._terms.any_of([self.facts.negated(self._active), condition])
        if condition is not self._terms.true:
            self._refuse_state(condition)
            self.requirements.append(Requirement(self.facts, condition))
            if not self._depth and about_indices(condition):
                self.facts = self.facts.assuming(condition)

    def fold(self, count: Scalar, start: State, step: Callable[[Scalar, State], State]) -> State:
        return self.fold_over((count,), start, lambda index, state: step(index[0], state))

    def fold_over(self, extents: Index, start: State, step: Callable[[Index, State], State]) -> State:
        starts = tuple(map(self.term, start))
        if self._folding or not starts or any(each.op != "constant" for each in starts):
            raise Opaque
        facts = self.facts
        box = tuple([elements.not_negative(facts, self.poly(extent)) for extent in extents])
        inner, places = facts.inside(box)
        states = [rewriting.state(facts, number, each.dtype) for number, each in enumerate(starts)]
        self._folding = True
        with self._under(inner):
            gathered = tuple([Scalar(self, each.dtype, each) for each in states])
            steps = list(map(self.term, step(self.scalars(places), gathered)))
        self._folding = False
        if len(steps) == 1 and (body := self._in_any_order(steps[0], states[0], starts[0])):
            results = [rewriting.reduction(facts, Binder(steps[0].op, places, box), [body])]
        else:
            binders = [Binder(InOrder(starts, at, self._family), places, box) for at in range(len(steps))]
            results = [rewriting.reduction(facts, binder, steps) for binder in binders]
        return tuple([Scalar(self, each.dtype, each) for each in results])

    def tabulate(self, shape: Index, dtype: str, element: Callable[[Index], Scalar]) -> Tensor:
        if self._depth:
            raise Opaque
        sizes = tuple(map(self.poly, shape))
        for size in sizes:
            self.facts = self.facts.assuming(self.facts.natural(size))
        inner, index = self.facts.inside(sizes)
        with self._under(inner):
            body = self.term(element(self.scalars(index)))
        return self.tensor(Node(dtype, sizes, index, body, nodes_read([body])), sizes)

    def tabulate_flat(self, shape: Index, dtype: str, element: Callable[[Scalar], Scalar]) -> Tensor:
        made = self.tabulate(shape, dtype, lambda index: element(self.position(shape, index)))
        if isinstance(element, _Loader):
            made.raw.base = element.node.base or element.node
        return made

    def store(self, tensor: Tensor, position: Scalar, value: Scalar) -> None:
        raise Opaque

    def position(self, shape: Sequence[Scalar], index: Sequence[Scalar]) -> Scalar:
        sizes, places = tuple(map(self.poly, shape)), tuple(map(self.poly, index))
        position = _Position(self, "int64", flattened(sizes, places))
        position.shape, position.index = sizes, places
        return position

    def _primitive(self, name: Any, dtype: str, *operands: Scalar) -> Scalar:
        args = tuple(map(self.term, operands))
        if self._family is not None and operands[0].dtype in FLOATS:
            return Scalar(self, dtype, self._terms.make("inexact", dtype, args, (self._family, name)))
        return Scalar(self, dtype, elements.primitive(self.facts, name, dtype, args))

    def _refuse_state(self, term: Term) -> None:
        """A state means something only in the steps of its own reduction."""
        if self._folding and any(each.op == "state" for each in self.facts.session.variables.of(term)):
            raise Opaque

    def _in_any_order(self, step: Term, state: Term, start: Term) -> Term | None:
        """What a step joins to the state, if the order of the steps cannot matter."""
        exact = step.dtype not in FLOATS or self.facts.session.reals
        logical = ("and", "or") if step.dtype == "bool" else ()
        if (
            step.op not in ("min", "max", *logical, *(("add", "mul") if exact else ()))
            or state not in step.args
        ):
            return None
        body = step.args[step.args[0] is state]
        neutral = self._terms.constant(elements.identity(step.op, step.dtype), step.dtype)
        return body if start is neutral and state not in self.facts.session.variables.of(body) else None

    @contextmanager
    def _under(self, facts: Facts, condition: Term | None = None) -> Iterator[None]:
        outer = self.facts, self._active, self._depth
        self.facts, self._depth = facts, self._depth + 1
        self._active = self._terms.both(self._active, condition or self._terms.true)
        yield
        self.facts, self._active, self._depth = outer
