"""Conditions on a path, as ordered binary decision diagrams over the tests that a program makes.

Two guards that are the same function of those tests are one object, so a path that contradicts itself is
`false` with no solver. What a test means is left to z3.
"""

import functools
from collections.abc import Iterable, Sequence

from ircheck.oracles.symbolic.terms import Term, Terms


class Guards:
    """A guard is a constant, or a term `guard(test, then, otherwise)` whose `value` is the test's rank."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.true, self.false = terms.true, terms.false
        # Earlier tests go nearer the root, since they decide which later ones matter.
        self._ranks: dict[Term, int] = {}
        self._known: dict[tuple[Term, Term, Term], Term] = {}

    def of(self, condition: Term) -> Term:
        if condition.op in ("constant", "guard"):
            return condition
        if condition.op == "not":
            return self.negate(self.of(condition.args[0]))
        rank = self._ranks.setdefault(condition, len(self._ranks))
        return self.terms.make("guard", "bool", (condition, self.true, self.false), rank)

    def negate(self, guard: Term) -> Term:
        return self._choose(guard, self.false, self.true)

    def both(self, left: Term, right: Term) -> Term:
        return self._choose(left, right, self.false)

    def without(self, left: Term, right: Term) -> Term:
        return self._choose(right, self.false, left)

    def either(self, left: Term, right: Term) -> Term:
        return self._choose(left, self.true, right)

    def any_of(self, guards: Iterable[Term]) -> Term:
        return functools.reduce(self.either, guards, self.false)

    def first_of(self, conditions: Sequence[Term]) -> list[Term]:
        """For each condition, that it is the first to hold; and last, that none does."""
        guards, rest = [], self.true
        for condition in map(self.of, conditions):
            guards.append(self.both(rest, condition))
            rest = self.without(rest, condition)
        return [*guards, rest]

    def _choose(self, condition: Term, then: Term, otherwise: Term) -> Term:
        if condition is self.true or then is otherwise:
            return then
        if condition is self.false:
            return otherwise
        if then is self.true and otherwise is self.false:
            return condition
        key = (condition, then, otherwise)
        if known := self._known.get(key):
            return known
        self.terms.work.spend()
        top = condition
        for each in (then, otherwise):
            if each.args and each.value < top.value:
                top = each
        test = top.args[0]
        a, b, c = [each.args if each.args and each.args[0] is test else (test, each, each) for each in key]
        high, low = self._choose(a[1], b[1], c[1]), self._choose(a[2], b[2], c[2])
        made = high if high is low else self.terms.make("guard", "bool", (test, high, low), top.value)
        self._known[key] = made
        return made
