"""Looks for an input that makes a condition true: by guessing, and with z3."""

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence

import z3

from ircheck.ir.dtypes import FLOATS
from ircheck.ops.accuracy import FORMATS
from ircheck.oracles.symbolic.arithmetic import RANGES, Number, number
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.model import Model
from ircheck.oracles.symbolic.smt import (
    Detail,
    circuit_steps,
    detail_of,
    from_bits,
    name_of,
    script,
    terms_under,
)
from ircheck.oracles.symbolic.terms import Term

_GUESSES = 8
_FLOAT_GUESSES = 4
# A small condition gets more guesses, up to so many, and up to so many terms in all.
_MOST_GUESSES, _GUESSED_TERMS = 200, 5_000
# Reading a term into z3 costs about this many of the steps that it counts.
_STEPS_FOR_EACH_TERM = 50


class Search:
    """All its questions share one budget of solver steps."""

    def __init__(self, solver_steps: int) -> None:
        self.steps_left = solver_steps

    def find(self, condition: Term, *, likely: bool = False, most: Detail = Detail.FLOATS) -> Model | None:
        """None means that there is no such input. Raises Undecided."""
        if condition.op == "constant" and not condition.value:
            return None
        for model in _guesses({}, _GUESSES if likely else 0):
            if model.number(condition):
                return model
        terms = terms_under(condition)
        details = sorted(each for each in {Detail.SUMS, *map(detail_of, terms)} if each <= most)
        guesses = _guesses({}, max(_GUESSES, min(_MOST_GUESSES, _GUESSED_TERMS // len(terms))))
        for at, detail in enumerate(details):
            answer = self._ask(terms, detail, self.steps_left // (len(details) - at))
            if answer == z3.unsat:
                return None
            for model in itertools.chain(_near(answer) if isinstance(answer, dict) else (), guesses):
                if model.number(condition):
                    return model
        if isinstance(answer, dict):
            raise Undecided("it depends on what an uninterpreted function, such as exp or nn.dense, gives")
        raise Undecided("the solver ran out of steps")

    def _ask(
        self, terms: Sequence[Term], detail: Detail, steps: int
    ) -> dict[Term, Number] | z3.CheckSatResult:
        reading = _STEPS_FOR_EACH_TERM * len(terms)
        # z3 counts little of the work of building a circuit, so one that is too large is never begun.
        if steps <= reading + circuit_steps(terms, detail):
            return z3.unknown
        # In a context of its own, an answer does not depend on what was asked before.
        context = z3.Context()
        solver = z3.Solver(ctx=context) if detail is Detail.FLOATS else z3.SimpleSolver(ctx=context)
        solver.set("rlimit", min(steps - reading, 2**32 - 1))
        # Left to itself, z3 would swallow Ctrl-C and answer "unknown".
        solver.set("ctrl_c", False)
        solver.from_string(script(terms, detail))
        verdict = solver.check()
        spent = (
            steps - reading if verdict == z3.unknown else solver.statistics().get_key_value("rlimit count")
        )
        self.steps_left -= reading + spent
        if verdict != z3.sat:
            return verdict
        model, variables = solver.model(), {name_of(term): term for term in terms if term.op == "variable"}
        numbers = {}
        for declared in model.decls():
            if variable := variables.get(declared.name()):
                value = model[declared]
                bits = z3.is_true(value) if variable.dtype == "bool" else value.as_long()
                numbers[variable] = from_bits(bits, variable.dtype)
        return numbers


def _near(numbers: Mapping[Term, Number]) -> Iterator[Model]:
    """z3's own answer; then its integers with other floats, of which it may have known nothing."""
    yield Model(lambda variable: numbers.get(variable, number(0, variable.dtype)))
    yield from _guesses({key: x for key, x in numbers.items() if key.dtype not in FLOATS}, _FLOAT_GUESSES)


def _guesses(fixed: Mapping[Term, Number], count: int) -> Iterator[Model]:
    for seed in range(count):
        yield _guess(fixed, random.Random(seed), edgy=seed % 4 == 3)


def _guess(fixed: Mapping[Term, Number], source: random.Random, edgy: bool) -> Model:
    def choose(variable: Term) -> Number:
        dtype = variable.dtype
        if variable in fixed:
            return fixed[variable]
        if dtype in FLOATS:
            edges = (0.0, -0.0, math.inf, -math.inf, math.nan, FORMATS[dtype].largest, FORMATS[dtype].least)
            return number(source.choice(edges) if edgy else source.uniform(-4, 4), dtype)
        return number(source.choice(RANGES[dtype]) if edgy else source.randint(0, 3), dtype)

    return Model(choose)
