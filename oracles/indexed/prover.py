"""Tries to prove, for every size, that one module refines another."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ircheck.ir import nodes as n
from ircheck.ir.dims import DimVar
from ircheck.ir.runs import Trap
from ircheck.ir.stack import deep_stack
from ircheck.ir.traverse import walk
from ircheck.ir.types import TensorType, TupleType, Type
from ircheck.oracles.indexed import indices
from ircheck.oracles.indexed.equality import Doubt
from ircheck.oracles.indexed.evaluator import run_on_nodes
from ircheck.oracles.indexed.facts import TOO_MANY_ELEMENTS, Facts, Session
from ircheck.oracles.indexed.goals import Goals
from ircheck.oracles.indexed.graph import Graph
from ircheck.oracles.indexed.matching import Matching
from ircheck.oracles.indexed.paths import Branches, Place, Result, Source
from ircheck.oracles.indexed.polynomials import ZERO, Poly
from ircheck.oracles.indexed.structure import Node, subterms
from ircheck.oracles.probes import FLAVOURS, Lead, Probes, tensors_in
from ircheck.oracles.symbolic.limits import Steps, Undecided, Work
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.terms import Term

EVERY_SIZE = TOO_MANY_ELEMENTS - 1
# Programs are compared as wholes if they have no more calls than the second, and place by place if they have
# more than the first.
_FEW_CALLS, _MANY_CALLS = 12, 60
# The budget is given again for each so many calls, and one goal may use this share of it.
_CALLS_IN_A_BUDGET, _GOAL_SHARE = 100, 3
_MOST_PATHS, _MOST_DOUBTS, _MOST_LEADS = 64, 48, 8
_SIZE_LIMITS = (4, 8, 16, 32, 64, 2**11, 2**16, 2**20, EVERY_SIZE)
# `dyn.reshape` reads a size of 0 as a code. With no more sizes than this, each is 0 on a path of its own.
_MOST_SIZES_APART = 3


@dataclass(slots=True)
class Proof:
    """It `holds` if no place has a fault, and there is no `obstacle`."""

    places: list[Place] = field(default_factory=list)
    obstacle: str | None = None
    by_place: bool = False
    # Inputs that may show a difference, and inputs on which the source may return.
    leads: list[Lead] = field(default_factory=list)
    witnesses: list[Lead] = field(default_factory=list)
    # Whether the source returns on any input with a witness's sizes.
    surely_returns: bool = True

    @property
    def holds(self) -> bool:
        return self.obstacle is None and all(place.fault is None for place in self.places)


@dataclass(frozen=True, slots=True, eq=False)
class Prover:
    """No dynamic size of an input is above `largest`. With `reals`, floats are taken for real numbers."""

    before: n.Module
    after: n.Module
    probes: Probes
    rearrange: Callable[[Sequence[Any]], Sequence[Any]] = tuple
    reals: bool = False
    largest: int = EVERY_SIZE
    steps: Steps = field(default_factory=Steps)

    def prove(self) -> Proof:
        calls = max(len(operator_calls(self.before)), len(operator_calls(self.after)))
        if calls > _MANY_CALLS:
            return self.attempt(by_place=True)
        whole = self.attempt(by_place=False)
        if whole.holds or whole.obstacle or calls <= _FEW_CALLS:
            return whole
        by_place = self.attempt(by_place=True)
        by_place.leads += whole.leads
        return by_place

    def attempt(self, *, by_place: bool) -> Proof:
        calls = operator_calls(self.before) + operator_calls(self.after)
        budgets = 1 + len(calls) // _CALLS_IN_A_BUDGET
        work, search = Work(self.steps.symbolic * budgets), Search(self.steps.solver)
        apart = len(self.probes.names) <= _MOST_SIZES_APART and any(
            each.op == "dyn.reshape" for each in calls
        )
        proof, pending = Proof(by_place=by_place), [list[bool]()]
        with deep_stack(), np.errstate(all="ignore"):
            try:
                for _ in range(_MOST_PATHS):
                    branches = Branches(pending.pop())
                    _Path(self, proof, work, search, branches).follow(by_place, apart)
                    pending += branches.others
                    if not pending or not (by_place or proof.holds):
                        return proof
                proof.obstacle = "there are too many paths through the programs"
            except Undecided as undecided:
                proof.obstacle = str(undecided)
            except RecursionError:
                proof.obstacle = "the programs nest too deeply"
        return proof


def operator_calls(module: n.Module) -> list[n.OpCall]:
    return [expr for each in module.functions.values() for expr in walk(each) if isinstance(expr, n.OpCall)]


class _Path:
    def __init__(self, prover: Prover, proof: Proof, work: Work, search: Search, branches: Branches) -> None:
        self._prover, self._proof, self._branches = prover, proof, branches
        self._graph = Graph(Facts(Session(work, prover.largest, prover.reals)))
        self._goals = Goals(work, prover.steps.symbolic // _GOAL_SHARE, search)
        self._source = Source(self._graph, self._goals, branches)
        self._sizes: dict[DimVar, Poly] = {}
        self._inputs: list[Node] = []

    def follow(self, by_place: bool, apart: bool) -> None:
        prover, proof, graph = self._prover, self._proof, self._graph
        for name in prover.probes.names:
            size = self._sizes[name] = (
                ZERO if apart and not self._branches.fork() else Poly.of(graph.new_size())
            )
            if apart and size != ZERO:
                self._source.needs(graph.facts.natural(size - 1))
        try:
            args = tuple(map(self._input, prover.probes.types))
            expected = run_on_nodes(prover.before, args, self._source)
        except Trap:
            proof.surely_returns &= not self._goals.assumptions
            return
        if graph.facts.implies(graph.facts.terms.false):
            proof.surely_returns &= not self._goals.assumptions
            return
        witness = self._witness()
        proof.witnesses += [witness] if witness else []
        # z3 knows nothing of where a size that is read from an element came from.
        read = any(each.op == "number" for each in subterms(graph.facts.conditions))
        proof.surely_returns &= not (self._source.traps_on_data or self._goals.assumptions or read)
        result = Result(self._source, self._goals, self._matching(witness) if by_place and witness else None)
        try:
            result.compare(prover.after, prover.rearrange(args), expected)
        finally:
            proof.places += [replace(each, empty=ZERO in self._sizes.values()) for each in result.places]
        proof.leads += self._leads([doubt for place in result.places for doubt in place.doubts])

    def _input(self, type_: Type) -> Any:
        if isinstance(type_, TupleType):
            return tuple(map(self._input, type_.fields))
        if not isinstance(type_, TensorType):
            raise Undecided(f"@main takes a value of type {type_}")
        shape = tuple([indices.size_of(self._graph.facts, dim, self._sizes) for dim in type_.shape])
        for size in shape:
            self._source.needs(self._graph.facts.natural(size))
        self._graph.facts.session.footprints[shape] = None
        self._inputs.append(Node(type_.dtype, shape))
        return self._inputs[-1]

    def _witness(self) -> Lead | None:
        """Sizes that suit the source, none of them 0, and as far as it allows small and all different."""
        facts, sizes = self._graph.facts, list(self._sizes.values())
        filled = [facts.natural(size - 1) for size in sizes]
        varied = [facts.natural(size - 2 - at % 4) for at, size in enumerate(sizes)]
        exact = [facts.zero(size - 2 - at % 4) for at, size in enumerate(sizes)]
        found = self._example([*facts.conditions, *exact], [EVERY_SIZE])
        found = found or self._example([*facts.conditions, *varied], [8, 2**11])
        return found or self._example([*facts.conditions, *filled], _SIZE_LIMITS)

    def _leads(self, doubts: Sequence[Doubt]) -> list[Lead]:
        """On a budget of their own. Those that need a large size go first: nothing else would try one."""
        work, leads = self._graph.facts.terms.work, []
        left, work.left = work.left, self._prover.steps.symbolic // _GOAL_SHARE
        distinct = {(each.facts, each.condition, bool(each.fills)): each for each in doubts}
        with suppress(Undecided):
            for doubt in list(distinct.values())[:_MOST_DOUBTS]:
                if (lead := self._lead(doubt)) and lead not in leads:
                    leads.append(lead)
        work.left = left
        return sorted(leads, key=lambda each: max(each.sizes.values(), default=0) <= _SIZE_LIMITS[0])[
            :_MOST_LEADS
        ]

    def _lead(self, doubt: Doubt) -> Lead | None:
        """With no size that is 0, or large, unless it has to be."""
        facts = doubt.facts
        conditions = [*facts.conditions, doubt.condition]
        lead = self._example(conditions, _SIZE_LIMITS)
        for name, size in self._sizes.items() if lead else ():
            assert lead
            modest = facts.below(size - 1, Poly.of(_SIZE_LIMITS[0]))
            limit = next(each for each in _SIZE_LIMITS if each >= max(lead.sizes.values()))
            if 0 < lead.sizes[name] <= _SIZE_LIMITS[0]:
                conditions.append(modest)
            elif better := self._example([*conditions, modest], [limit]):
                lead, conditions = better, [*conditions, modest]
        fills = {at: doubt.fills[node] for at, node in enumerate(self._inputs) if node in doubt.fills}
        return lead and Lead(lead.sizes, fills)

    def _example(self, conditions: Sequence[Term], limits: Sequence[int]) -> Lead | None:
        facts = Facts(self._graph.facts.session)
        unknown = {name: size.factor for name, size in self._sizes.items() if size.factor}
        for limit in limits:
            small = [facts.natural(-size + limit) for size in self._sizes.values()]
            found = facts.session.integers.example([*conditions, *small], list(unknown.values()))
            if found is not None:
                return Lead(dict.fromkeys(self._sizes, 0) | dict(zip(unknown, found, strict=True)))
        return None

    def _matching(self, witness: Lead) -> Matching | None:
        matching = None
        for flavour in FLAVOURS[:3]:
            if (args := self._prover.probes.draw(witness, flavour)) is not None:
                values = dict(zip(self._inputs, tensors_in(args), strict=True))
                if (matching := Matching(values, self._graph.calls.values())).complete:
                    break
        return matching
