"""Graphs that get some way into a pass written in Python. A long pattern is met one test at a time."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from ircheck.campaign.aiming.triggers import LEADS_PER_GOAL, MOST_LEADS, Lead, parsed
from ircheck.choices import Choices
from ircheck.generators.aiming import find_triggers
from ircheck.generators.graphs.reading import read_again
from ircheck.ir.nodes import Module
from ircheck.text import to_text

# Ordinary scouts try all that is near a single call.
_LEAST_CALLS = 2
_ANOTHER_LEAD = 0.3


class Leads:
    """Those of one pass that a program may use, by the goals that have not been reached."""

    def __init__(self, pass_name: str, leads: Sequence[Lead], usable_from: int) -> None:
        self._name, self._usable_from, self._full = pass_name, usable_from, len(leads) >= MOST_LEADS
        self._reached = {each.goal for each in leads if each.reached}
        self._open: dict[str, list[Lead]] = {}
        for each in leads:
            if each.goal not in self._reached:
                self._open.setdefault(each.goal, []).append(each)

    def draw(self, choose: Choices) -> Module | None:
        """The more calls a lead needs, the further into a rule it is, and the less chance has to meet it."""
        options = [
            (min(each.calls for each in leads) ** 3, leads)
            for leads in self._open.values()
            if _are_deep(leads)
        ]
        return parsed(choose.one_of(choose.weighted(options)).text) if options else None

    def found_in(
        self, choose: Choices, scout: Module, statements: Callable[[Module], Mapping[str, bool]]
    ) -> Iterator[Lead]:
        """The goals that the scout reaches, and a new lead to one that it stops short of."""
        ran = statements(scout)
        for goal in filter(ran.get, self._open):
            yield Lead(self._name, goal, "", 0, self._usable_from, reached=True)
        gates = _gates(ran)
        goals = self._unseen(gates)
        if not goals and choose.chance(_ANOTHER_LEAD):
            wanting = (goal for goal, leads in self._open.items() if len(leads) < LEADS_PER_GOAL)
            goals = [goal for goal in wanting if goal in gates and _are_deep(self._open[goal])]
        if self._full or not goals:
            return
        goal = choose.one_of(goals)
        known = [parsed(each.text) for each in self._open.get(goal, ())]
        for lead in find_triggers(scout, lambda each: bool(statements(each).get(gates[goal])), known, most=1):
            reading = read_again(lead)
            if reading.whole and len(reading.graph.calls) >= _LEAST_CALLS:
                yield Lead(self._name, goal, to_text(lead), len(reading.graph.calls), self._usable_from)
            else:
                for each in dict.fromkeys([goal, *self._unseen(_gates(statements(lead)))]):
                    yield Lead(self._name, each, "", 0, self._usable_from)

    def _unseen(self, goals: Iterable[str]) -> list[str]:
        return [goal for goal in goals if goal not in self._reached and goal not in self._open]


def _gates(ran: Mapping[str, bool]) -> dict[str, str]:
    """Each statement that did not run, with the one before it, if that did."""
    return {goal: gate for gate, goal in itertools.pairwise(ran) if ran[gate] and not ran[goal]}


def _are_deep(leads: Sequence[Lead]) -> bool:
    return all(each.text for each in leads)
