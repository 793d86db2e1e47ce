"""Runs the source and the result down one path, and compares them there."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.runs import Trap
from ircheck.ir.values import Data
from ircheck.ops import OPERATORS
from ircheck.oracles.indexed.domain import Requirement
from ircheck.oracles.indexed.equality import Doubt
from ircheck.oracles.indexed.evaluator import run_on_nodes
from ircheck.oracles.indexed.goals import Goals
from ircheck.oracles.indexed.graph import Call, Graph
from ircheck.oracles.indexed.matching import Matching
from ircheck.oracles.indexed.polynomials import Poly
from ircheck.oracles.indexed.rewriting import load
from ircheck.oracles.indexed.structure import Node, about_indices, cone
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.terms import Term

_DEEPEST_BRANCH = 10
MAY_TRAP = "the result may trap here"
MAY_DIFFER = "no proof was found that it equals what the source has"
DIFFERS = "from here on the result computes what the source does not"


@dataclass(frozen=True, slots=True, eq=False)
class Place:
    """A call of the result, or with no `expr` its end. With no `fault`, it is proved."""

    expr: n.OpCall | None
    fault: str | None = None
    doubts: Sequence[Doubt] = ()
    # It is on a path where a dynamic size is 0.
    empty: bool = False


@dataclass(slots=True)
class Branches:
    """`taken` replays the start of an earlier path, and grows. `others` are the paths that fork off it."""

    taken: list[bool]
    others: list[list[bool]] = field(default_factory=list)
    depth: int = 0

    def fork(self) -> bool:
        if self.depth == len(self.taken):
            if self.depth == _DEEPEST_BRANCH:
                raise Undecided("too many branches depend on the input")
            self.others.append([*self.taken, False])
            self.taken.append(True)
        self.depth += 1
        return self.taken[self.depth - 1]


class Source:
    """Whatever the source requires is assumed, since nothing is asked of an input on which it traps."""

    def __init__(self, graph: Graph, goals: Goals, branches: Branches) -> None:
        self.graph, self._goals, self._branches = graph, goals, branches
        self._decided: dict[Term, bool] = {}
        # Whether the elements of an input, and not only its sizes, can make it trap.
        self.traps_on_data = False

    def call(self, expr: n.OpCall, operands: tuple[Node, ...]) -> Call:
        graph, key = self.graph, (OPERATORS[expr.op], expr.attrs, operands)
        if key not in graph.calls:
            call = graph.calls[key] = graph.apply(*key)
            self.traps_on_data |= not call.understood
            graph.facts.session.footprints.update(dict.fromkeys([node.shape for node in call.results]))
            for requirement in call.requirements:
                self._assume(requirement)
        return graph.calls[key]

    def needs(self, condition: Term) -> None:
        if condition is self.graph.facts.terms.false:
            raise Trap("shape-mismatch")
        self.graph.facts = self.graph.facts.assuming(condition)

    def takes_branch(self, condition: Node) -> bool:
        facts = self.graph.facts
        test = load(facts, condition, ())
        test = facts.settled(test) if about_indices(test) else test
        if test.op == "constant":
            return bool(test.value)
        if test not in self._decided:
            self._decided[test] = self._branches.fork()
            known = test if self._decided[test] else facts.negated(test)
            if about_indices(known):
                self.graph.facts = facts.assuming(known)
            else:
                self._goals.assumptions.append(Requirement(facts, known))
        return self._decided[test]

    def _assume(self, requirement: Requirement) -> None:
        facts, extents = self.graph.facts, requirement.facts.places.values()
        parts: list[Term | Poly] = [requirement.condition, *extents]
        if about_indices(requirement.condition) and not any(map(facts.session.variables.has_place, parts)):
            self.needs(
                facts.terms.any_of([*[facts.natural(-each) for each in extents], requirement.condition])
            )
        else:
            self.traps_on_data = True
            self._goals.assumptions.append(requirement)


class Result:
    """Whatever the result requires must be proved.

    With a `matching`, each new tensor that stands for one of the source gives way to it, so that the calls
    after it are the source's own again and need no proof.
    """

    def __init__(self, source: Source, goals: Goals, matching: Matching | None) -> None:
        self.graph, self._goals, self._matching = source.graph, goals, matching
        self.takes_branch: Callable[[Node], bool] = source.takes_branch
        self._source_calls = list(self.graph.calls.values())
        self._settled = cone([node for call in self._source_calls for node in call.results])
        self._unmatched: dict[Node, tuple[n.OpCall, Call]] = {}
        self.places: list[Place] = []

    def compare(self, module: n.Module, args: Sequence[Any], expected: tuple[Any, ...]) -> None:
        try:
            pairs = list(self._pairs(expected, run_on_nodes(module, args, self)))
        except (Trap, _Unlike):
            self.needs(self.graph.facts.terms.false)
            return
        for ours, theirs in pairs:
            if ours is theirs:
                continue
            proved = self._goals.equal(ours, theirs, self.graph.facts)
            if not proved and self._matching and self._matching.differ(ours, theirs):
                self.places.append(Place(self._start_of(theirs), DIFFERS, self._goals.doubts))
            else:
                self._note(self._unmatched[theirs][0] if theirs in self._unmatched else None, proved)

    def call(self, expr: n.OpCall, operands: tuple[Node, ...]) -> Call:
        key = (OPERATORS[expr.op], expr.attrs, operands)
        if key not in self.graph.calls:
            self.graph.calls[key] = self._new_call(expr, self.graph.apply(*key))
        return self.graph.calls[key]

    def needs(self, condition: Term) -> None:
        self._require(None, [Requirement(self.graph.facts, condition)])
        self.graph.facts = self.graph.facts.assuming(condition)

    def _new_call(self, expr: n.OpCall, call: Call) -> Call:
        if self._matching:
            self._matching.run(call)
        self._require(expr, call.requirements)
        fresh = [node for node in call.results if node.value is None and node not in call.operands]
        if any(node.body is None for node in fresh) and (twin := self._same_call(call)):
            self._note(expr, True)
            return twin
        if not call.understood:
            self.places.append(Place(expr, MAY_DIFFER, self._goals.doubts))
        results = [self._matched(expr, call, node) if node in fresh else node for node in call.results]
        return replace(call, results=tuple(results))

    def _same_call(self, call: Call) -> Call | None:
        """All that is known of an opaque call is that equal operands give equal results."""
        for other in self._source_calls:
            alike = (other.operator, other.attrs, len(other.operands))
            if alike == (call.operator, call.attrs, len(call.operands)):
                pairs = list(zip(other.operands, call.operands, strict=True))
                differ = self._matching and any(self._matching.differ(*pair) for pair in pairs)
                if not differ and all(self._goals.equal(*pair, self.graph.facts) for pair in pairs):
                    return other
        return None

    def _matched(self, expr: n.OpCall, call: Call, node: Node) -> Node:
        twins = self._matching.twins(node) if self._matching else []
        for twin in twins:
            if self._goals.equal(twin, node, self.graph.facts):
                self._note(expr, True)
                return twin
        if twins and self._matching and self._matching.is_telling(node):
            # The whole is not proved any more, but the places after this one still get their verdicts.
            self._note(expr, False)
            return twins[0]
        self._unmatched[node] = expr, call
        return node

    def _require(self, expr: n.OpCall | None, requirements: Sequence[Requirement]) -> None:
        if not all(self._goals.holds(each, self._settled) for each in requirements):
            self.places.append(Place(expr, MAY_TRAP, self._goals.doubts))

    def _note(self, expr: n.OpCall | None, proved: bool) -> None:
        self.places.append(Place(expr) if proved else Place(expr, MAY_DIFFER, self._goals.doubts))

    def _start_of(self, wrong: Node) -> n.OpCall | None:
        """The call at the head of the longest chain of unmatched tensors that ends in this one."""
        heads: dict[Node, tuple[int, n.OpCall]] = {}
        for node, (expr, call) in self._unmatched.items():
            chains = [heads[each] for each in call.operands if each in heads]
            length, head = max(chains, key=lambda chain: chain[0], default=(0, expr))
            heads[node] = length + 1, head
        return heads[wrong][1] if wrong in heads else None

    def _pairs(self, ours: Any, theirs: Any) -> Iterator[tuple[Node, Node]]:
        if isinstance(ours, Node | np.ndarray) and isinstance(theirs, Node | np.ndarray):
            yield self.graph.lift(ours), self.graph.lift(theirs)
        elif isinstance(ours, Data) and isinstance(theirs, Data) and ours.constructor == theirs.constructor:
            yield from self._pairs(ours.fields, theirs.fields)
        elif isinstance(ours, tuple) and isinstance(theirs, tuple) and len(ours) == len(theirs):
            for pair in zip(ours, theirs, strict=True):
                yield from self._pairs(*pair)
        else:
            raise _Unlike


class _Unlike(Exception):
    """Two values differ in more than their tensors, or hold what cannot be compared."""
