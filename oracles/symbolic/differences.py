"""The condition under which two runs that both return can be told apart."""

from ircheck.oracles.symbolic.evaluator import Behaviour
from ircheck.oracles.symbolic.guards import Guards
from ircheck.oracles.symbolic.terms import Term
from ircheck.oracles.symbolic.values import Cases, Constructed, Dense, OneOf, Symbolic, cases_of, kind_of


class Differences:
    """Only `within` a guard. `incomparable` notes that the results hold a function or a ref."""

    def __init__(self, guards: Guards, within: Term) -> None:
        self._guards, self._terms, self._within = guards, guards.terms, within
        self.incomparable = False
        # The values are kept, so that no other takes their ids.
        self._known: dict[tuple[int, int], tuple[Term, Symbolic, Symbolic]] = {}

    def of_runs(self, left: Behaviour, right: Behaviour) -> Term:
        guards = self._guards
        if self._within is guards.false:
            return guards.false
        found = [self._of_values(left.value, right.value)]
        ours, theirs = self._by_position(left.debug), self._by_position(right.debug)
        for position in range(max(len(ours), len(theirs))):
            calls = ours.get(position, ()), theirs.get(position, ())
            one, other = [guards.any_of([guard for guard, _ in each]) for each in calls]
            found += [guards.without(one, other), guards.without(other, one), self._of_cases(*calls)]
        return self._terms.both(self._within, self._terms.any_of(found))

    def _by_position(self, debug: Cases) -> dict[int, list[tuple[Term, Symbolic]]]:
        """What the first `debug` call of a run can be, what the second can be, and so on."""
        guards = self._guards
        positions: dict[int, list[tuple[Term, Symbolic]]] = {}
        made = {0: self._within}
        for guard, value in debug:
            self._terms.work.spend(len(made))
            for count, inputs in sorted(made.items(), reverse=True):
                if (here := guards.both(inputs, guard)) is not guards.false:
                    positions.setdefault(count, []).append((here, value))
                    made[count + 1] = guards.either(made.get(count + 1, guards.false), here)
                    made[count] = guards.without(inputs, guard)
            made = {count: inputs for count, inputs in made.items() if inputs is not guards.false}
        return positions

    def _of_cases(self, left: Cases, right: Cases) -> Term:
        guards, found = self._guards, []
        self._terms.work.spend(len(left) * len(right) // 4)
        for our_guard, ours in left:
            for their_guard, theirs in right:
                guard = guards.both(our_guard, their_guard)
                if guards.both(self._within, guard) is not guards.false:
                    found.append(self._terms.both(guard, self._of_values(ours, theirs)))
        return self._terms.any_of(found)

    def _of_values(self, left: Symbolic, right: Symbolic) -> Term:
        key = (id(left), id(right))
        if key not in self._known:
            self._known[key] = (self._compare(left, right), left, right)
        return self._known[key][0]

    def _compare(self, left: Symbolic, right: Symbolic) -> Term:
        terms, cases = self._terms, [cases_of(each, self._guards) for each in (left, right)]
        if isinstance(left, OneOf) or isinstance(right, OneOf):
            return self._of_cases(*cases)
        if not isinstance(left, Dense | Constructed | tuple):
            self.incomparable = True
            return terms.false
        if kind_of(left) != kind_of(right):
            return terms.true
        if isinstance(left, Dense) and isinstance(right, Dense):
            pairs = zip(left.elements, right.elements, strict=True)
            return terms.any_of(
                [terms.unary("not", terms.compare("same", x, y)) for x, y in pairs if x is not y]
            )
        fields = [each.fields if isinstance(each, Constructed) else each for each in (left, right)]
        assert isinstance(fields[0], tuple) and isinstance(fields[1], tuple)
        return terms.any_of([self._of_values(x, y) for x, y in zip(fields[0], fields[1], strict=True)])
