"""Holds the prover for every size to the interpreter: its elements to real ones, and its proofs to runs."""

import itertools
import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np

from ircheck.choices import SeededChoices
from ircheck.generators import DEFAULT
from ircheck.generators.aiming.variants import vary
from ircheck.generators.graphs import graph_at
from ircheck.interpreter import interpret
from ircheck.ir.runs import Budget, Returned, Trap, Trapped
from ircheck.ir.types import UNIT, TensorType, match_dims, same_type
from ircheck.oracles.compare import run_difference
from ircheck.oracles.indexed import indices
from ircheck.oracles.indexed.elements import identity
from ircheck.oracles.indexed.evaluator import run_on_nodes
from ircheck.oracles.indexed.facts import Facts, Session
from ircheck.oracles.indexed.goals import Goals
from ircheck.oracles.indexed.graph import Graph
from ircheck.oracles.indexed.matching import Matching
from ircheck.oracles.indexed.paths import Branches, Source
from ircheck.oracles.indexed.polynomials import Poly
from ircheck.oracles.indexed.prover import EVERY_SIZE, Prover
from ircheck.oracles.indexed.rewriting import Rewriter, load
from ircheck.oracles.indexed.structure import InOrder, Node, cone, subterms
from ircheck.oracles.probes import Lead, Probes
from ircheck.oracles.symbolic.arithmetic import calculate, number
from ircheck.oracles.symbolic.limits import Steps, Undecided, Work
from ircheck.oracles.symbolic.search import Search
from ircheck.passes import PASSES

BUDGET = Budget(steps=2_000, memory=1 << 24)
STEPS = Steps(solver=300_000, symbolic=60_000)
TIDYING = [PASSES[name] for name in ("simplify", "cse", "pe", "dce")]


class TooLong(Exception):
    pass


class Numbers:
    """What the prover's terms come to on one input."""

    def __init__(self, values, arrays):
        self.values, self.arrays, self.turns = values, arrays, 0

    def poly(self, poly, bound):
        return sum(scale * math.prod(self.term(f, bound) for f in part) for part, scale in poly.terms.items())

    def term(self, term, bound):
        if term in bound or term in self.values:
            return bound[term] if term in bound else self.values[term]
        self.turns += 1
        if self.turns > 50_000:
            raise TooLong
        bound[term] = self.calculated(term, bound)
        return bound[term]

    def calculated(self, term, bound):
        match term.op:
            case "constant":
                return term.value
            case "natural" | "zero":
                value = self.poly(term.value, bound)
                return int(value >= 0 if term.op == "natural" else value == 0)
            case "index":
                return number(self.poly(term.value, bound), term.dtype)
            case "number":
                return self.term(term.args[0], bound)
            case "quotient":
                dividend, divisor = [self.poly(each, bound) for each in term.value]
                return dividend // divisor if divisor > 0 else 12345
            case "choice":
                return self.poly(term.value[not self.term(term.args[0], bound)], bound)
            case "select":
                return self.term(term.args[2 - self.term(term.args[0], bound)], bound)
            case "load":
                array, index = (
                    self.arrays(term.value.node),
                    [self.poly(each, bound) for each in term.value.place],
                )
                inside = all(0 <= at < size for at, size in zip(index, array.shape, strict=True))
                return number(array[tuple(index)].item() if inside else 77, term.dtype)
            case "reduce":
                return self.reduced(term, bound)
        return calculate(
            term.op, [self.term(arg, bound) for arg in term.args], term.args[0].dtype, term.dtype
        )

    def reduced(self, term, bound):
        how, places, extents = term.value
        ordered = isinstance(how, InOrder)
        state = [start.value for start in how.starts] if ordered else [identity(how, term.dtype)]
        states = [each for each in subterms(term.args, bound=False) if each.op == "state"]
        outer = {key: value for key, value in bound.items() if key.op == "place"}
        for index in itertools.product(*[range(self.poly(extent, bound)) for extent in extents]):
            inner = outer | {
                place.factor: at for place, at in zip(places, index, strict=True) if place.factor
            }
            inner |= {each: state[each.value] for each in states}
            steps = [self.term(arg, inner) for arg in term.args]
            state = steps if ordered else [calculate(how, [*state, *steps], term.dtype, term.dtype)]
        return state[how.which if ordered else 0]


@np.errstate(all="ignore")
def check_elements(module, args, depth=6):
    """Asserts that nodes, expanded as for a proof, give the interpreter's elements. Counts those tried."""
    probes, work = Probes(module), Work(STEPS.symbolic)
    run = interpret(module, args, BUDGET)
    if not all(isinstance(each, TensorType) for each in probes.types):
        return 0
    graph, branches = Graph(Facts(Session(work, EVERY_SIZE, reals=False))), Branches([])
    source = Source(graph, Goals(work, STEPS.symbolic, Search(STEPS.solver)), branches)
    sizes = {name: Poly.of(graph.new_size()) for name in probes.names}
    given = match_dims(probes.names, probes.types, [TensorType(arg.shape, "bool") for arg in args])
    inputs = [
        Node(each.dtype, tuple(indices.size_of(graph.facts, dim, sizes) for dim in each.shape))
        for each in probes.types
    ]
    try:
        run_on_nodes(module, inputs, source)
        if branches.depth or not isinstance(run.outcome, Returned):
            return 0
        matching = Matching(dict(zip(inputs, args, strict=True)), graph.calls.values())
        numbers = Numbers({sizes[name].factor: given[name] for name in sizes}, matching.value)
        return (
            _check_nodes(graph, numbers, depth)
            if all(each.understood for each in graph.calls.values())
            else 0
        )
    except Trap:
        assert branches.depth or not isinstance(run.outcome, Returned), "it does not trap"
    except (Undecided, TooLong):
        pass
    return 0


def _check_nodes(graph, numbers, depth):
    facts, compared = graph.facts, 0
    assert all(numbers.term(condition, {}) for condition in facts.conditions), "a fact is false"
    results = [node for call in graph.calls.values() for node in call.results]
    for at, node in enumerate(results):
        array = numbers.arrays(node)
        assert tuple(numbers.poly(size, {}) for size in node.shape) == array.shape
        recent = results[max(at - depth, 0) : at + 1]
        opened = {each for each in cone([node]) if each in recent or numbers.arrays(each) is None}
        opened = {each for each in opened if each.body and each.body.op != "inexact"}
        inner, index = facts.inside(node.shape)
        element = Rewriter(inner, opens=opened.__contains__).term(load(inner, node, index))
        corners = [0, array.size - 1, random.Random(at).randrange(array.size)] if array.size else []
        for position in corners:
            place = np.unravel_index(position, array.shape)
            bound = {each.factor: int(at) for each, at in zip(index, place, strict=True) if each.factor}
            got = number(numbers.term(element, bound), node.dtype)
            assert repr(got) == repr(number(array[place].item(), node.dtype)), (at, place)
            compared += 1
    return compared


def edited_pair(seed, index):
    """A graph program and a variant that takes the same arguments, with inputs for both, or None."""
    program, choose = graph_at(seed, index), SeededChoices(f"{seed} edit {index}")
    before = program.module
    for _ in range(8):
        variant = vary(choose, before, DEFAULT)
        after = variant.module
        if same_type(*[replace(each.main.type, result=UNIT) for each in (before, after)]):
            # So that the two differ in more than the edit.
            for tidy in TIDYING if choose.chance(0.3) else ():
                after = tidy(after)
            return before, after, [*program.inputs, *variant.inputs]
    return None


def told_apart(before, after, inputs):
    probes = Probes(before)
    draws = random.Random(0)
    sizes = [dict.fromkeys(probes.names, size) for size in (0, 1, 2, 3, 7)] if probes.names else [{}]
    sizes += [{name: draws.randrange(7) for name in probes.names} for _ in range(4)]
    for args in itertools.chain(inputs, probes.following([Lead(each) for each in sizes])):
        expected = interpret(before, args, BUDGET)
        if isinstance(expected.outcome, Returned):
            actual = interpret(after, args, BUDGET)
            if isinstance(actual.outcome, Returned | Trapped) and run_difference(expected, actual):
                return True
    return False


def judge(seed, index):
    """Counts what came of one pair. The prover gets no help from samples, so `wrongly proved` can happen."""
    if not (pair := edited_pair(seed, index)):
        return Counter(["no variant"])
    before, after, inputs = pair
    proved = Prover(before, after, Probes(before), steps=STEPS).attempt(by_place=index % 4 == 0).holds
    differs = told_apart(before, after, inputs)
    names = [["neither", "told apart"], ["proved", "wrongly proved"]]
    return Counter({names[proved][differs]: 1, "elements": check_elements(before, inputs[0])})
