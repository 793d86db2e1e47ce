"""Whether two elements are the same at every index. False only ever means that no proof was found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ircheck.oracles.indexed import indices
from ircheck.oracles.indexed.domain import Requirement
from ircheck.oracles.indexed.elements import primitive
from ircheck.oracles.indexed.facts import Facts
from ircheck.oracles.indexed.polynomials import ZERO, Poly, flattened, product
from ircheck.oracles.indexed.rewriting import Rewriter, moves
from ircheck.oracles.indexed.structure import InOrder, Node, about_indices, subterms
from ircheck.oracles.indexed.sums import same_when_regrouped
from ircheck.oracles.symbolic.arithmetic import RANGES, Number
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.terms import COMMUTATIVE, Term

# What the scalar solver takes for unknown numbers.
_LEAVES = ("load", "reduce", "index", "inexact", "inverse", "state", "natural", "zero")
# No one question may use more than this share of the solver's steps that are left.
_SOLVER_SHARE = 2


@dataclass(frozen=True, slots=True, eq=False)
class Doubt:
    """Where a proof failed, which is where to look for a counterexample. `fills` are elements to try."""

    facts: Facts
    condition: Term
    fills: dict[Node, Number] = field(default_factory=dict)


class Comparison:
    """The source meets each of the `assumptions`. Their loads are expanded as `opens` says."""

    def __init__(
        self, assumptions: Sequence[Requirement], opens: Callable[[Node], bool], search: Search
    ) -> None:
        self._assumptions, self._opens, self._search = assumptions, opens, search
        self._known: dict[tuple[object, ...], bool] = {}
        self.doubts: list[Doubt] = []

    def same(self, a: Term, b: Term, facts: Facts) -> bool:
        if a is b or a.dtype != b.dtype:
            return a is b
        return self._once(self._same, a, b, facts)

    def same_sizes(self, a: Sequence[Poly], b: Sequence[Poly], facts: Facts) -> bool:
        equal = facts.terms.true
        for ours, theirs in zip(a, b, strict=True):
            equal = facts.terms.both(equal, facts.zero(ours - theirs))
        if equal is not facts.terms.false and facts.implies(equal):
            return True
        self.doubts.append(Doubt(facts, facts.negated(equal)))
        return False

    def _once(self, compare: Callable[[Term, Term, Facts], bool], a: Term, b: Term, facts: Facts) -> bool:
        key = (compare, a, b, facts)
        if key not in self._known:
            facts.terms.work.spend(5)
            # A proof must not lean on itself.
            self._known[key] = False
            self._known[key] = compare(a, b, facts)
        return self._known[key]

    def _same(self, a: Term, b: Term, facts: Facts) -> bool:
        terms = facts.terms
        if condition := _first_index_condition([a, b]):
            for case, truth in ((condition, terms.true), (facts.negated(condition), terms.false)):
                if not facts.implies(facts.negated(case)):
                    known = facts.assuming(case)
                    rewriter = Rewriter(known, replaced={condition: truth})
                    if not self.same(rewriter.term(a), rewriter.term(b), known):
                        return False
            return True
        scalars = _Scalars(facts, lambda x, y: self._once(self._same_leaf, x, y, facts))
        x, y = scalars.of(a), scalars.of(b)
        return (
            x is y
            or (a.op not in _LEAVES and self._congruent(a, b, facts))
            or self._once(self._regrouped, a, b, facts)
            or facts.implies(terms.false)
            or self._solved(terms.unary("not", terms.compare("same", x, y)), [a, b], scalars, facts)
        )

    def _regrouped(self, a: Term, b: Term, facts: Facts) -> bool:
        return same_when_regrouped(a, b, facts, self)

    def _congruent(self, a: Term, b: Term, facts: Facts) -> bool:
        if not a.args or (a.op, a.value, len(a.args)) != (b.op, b.value, len(b.args)):
            return False
        swaps = a.op in COMMUTATIVE
        return any(
            all(self.same(x, y, facts) for x, y in zip(a.args, args, strict=True))
            for args in (b.args, b.args[::-1])[: 1 + swaps]
        )

    def _same_leaf(self, a: Term, b: Term, facts: Facts) -> bool:
        if a.op != b.op:
            return "reduce" in (a.op, b.op) and self._once(self._regrouped, a, b, facts)
        match a.op:
            case "load":
                (node, ours), (other, theirs) = a.value, b.value
                return node is other and (
                    flattened(node.shape, ours) == flattened(node.shape, theirs)
                    or self.same_sizes(ours, theirs, facts)
                )
            case "index":
                return self.same_sizes([a.value], [b.value], facts)
            case "reduce":
                return self._same_steps(a, b, facts) or self._once(self._regrouped, a, b, facts)
        return self._congruent(a, b, facts)

    def _same_steps(self, a: Term, b: Term, facts: Facts) -> bool:
        """Whether two reductions take the same steps in the same order."""
        if a.value.how != b.value.how:
            return False
        if len(a.value.extents) < len(b.value.extents):
            a, b = b, a
        (how, _, ours), (_, _, theirs) = a.value, b.value
        inner, index = facts.inside(ours)
        other = index
        if len(ours) != len(theirs) or not self.same_sizes(ours, theirs, facts):
            if isinstance(how, InOrder) and how.family is not None:
                return False
            if not self.same_sizes([product(ours)], [product(theirs)], facts):
                return False
            other = indices.unflattened(inner, flattened(ours, index), theirs)
        left, right = (
            Rewriter(inner, moves(a.value.places, index)),
            Rewriter(inner, moves(b.value.places, other)),
        )
        return all(self.same(left.term(x), right.term(y), inner) for x, y in zip(a.args, b.args, strict=True))

    def _solved(self, differ: Term, goal: Sequence[Term], scalars: "_Scalars", facts: Facts) -> bool:
        for assumption in self._assumptions:
            for instance in self._instances(assumption, goal, facts):
                differ = facts.terms.both(differ, scalars.of(instance))
        search = Search(self._search.steps_left // _SOLVER_SHARE)
        self._search.steps_left -= search.steps_left
        try:
            model = search.find(differ, likely=True)
        except Undecided:
            self.doubts.append(Doubt(facts, facts.terms.true))
            return False
        finally:
            self._search.steps_left += search.steps_left
        if model:
            loads = [leaf for leaf in scalars.leaves if leaf.op == "load"]
            fills = {leaf.value.node: model.number(scalars.of(leaf)) for leaf in loads}
            self.doubts.append(Doubt(facts, facts.terms.true, fills))
            for leaf in (each for each in scalars.leaves if each.op == "index"):
                self.doubts.append(Doubt(facts, facts.natural(leaf.value - RANGES[leaf.dtype][1] - 1)))
        return model is None

    def _instances(self, assumption: Requirement, goal: Sequence[Term], facts: Facts) -> Iterator[Term]:
        """The assumption at each index, in its range, at which it speaks of what the goal does."""
        places = assumption.facts.places
        condition = Rewriter(assumption.facts, opens=self._opens).term(assumption.condition)
        candidates = [tuple(map(Poly.of, facts.places))[: len(places)]]
        loads = [term.value for term in subterms(goal, bound=False) if term.op == "load"]
        for pattern in subterms([condition], bound=False) if places else ():
            for node, index in loads if pattern.op == "load" else ():
                if node is pattern.value.node:
                    moved = moves(pattern.value.place, index)
                    candidates.append(tuple([moved.get(place, ZERO) for place in places]))
        for index in dict.fromkeys(each for each in candidates if len(each) == len(places)):
            rewriter = Rewriter(facts, dict(zip(places, index, strict=True)))
            extents = map(rewriter.poly, places.values())
            if all(facts.implies(facts.below(*pair)) for pair in zip(index, extents, strict=True)):
                yield rewriter.term(condition)


class _Scalars:
    """Puts a variable in place of each leaf, and the same one for leaves that are the same."""

    def __init__(self, facts: Facts, same: Callable[[Term, Term], bool]) -> None:
        self._facts, self._same = facts, same
        self._known: dict[Term, Term] = {}
        self.leaves: list[Term] = []

    def of(self, term: Term) -> Term:
        if term not in self._known:
            self._known[term] = self._abstracted(term)
        return self._known[term]

    def _abstracted(self, term: Term) -> Term:
        terms = self._facts.terms
        if term.op == "constant":
            return term
        if term.op not in _LEAVES:
            return primitive(self._facts, term.op, term.dtype, [self.of(arg) for arg in term.args])
        for leaf in self.leaves:
            if leaf.dtype == term.dtype and self._same(leaf, term):
                return self._known[leaf]
        self.leaves.append(term)
        return terms.variable(f"leaf{term.serial}", term.dtype)


def _first_index_condition(roots: Sequence[Term]) -> Term | None:
    """One that no binder holds, and no larger such condition."""
    seen, pending = set(), list(roots)[::-1]
    while pending:
        term = pending.pop()
        if term.op not in ("constant", "reduce") and term not in seen:
            if about_indices(term):
                return term
            seen.add(term)
            pending += term.args[::-1]
    return None
