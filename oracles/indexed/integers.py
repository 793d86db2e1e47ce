"""Asks z3 about sizes and indices, as unbounded integers."""

from collections.abc import Sequence

import z3

from ircheck.oracles.indexed.polynomials import Poly
from ircheck.oracles.indexed.structure import polynomials_of
from ircheck.oracles.symbolic.limits import Work
from ircheck.oracles.symbolic.smt import name_of
from ircheck.oracles.symbolic.terms import Term

# Linear questions need far fewer. Products of sizes can make one that z3 would never finish.
_SOLVER_STEPS = 60_000
# What a question counts for, in steps of symbolic evaluation, and the solver's steps in each further one.
_STEPS_FOR_ASKING, _SOLVER_STEPS_IN_ONE = 100, 30


class Integers:
    """No `size` is above `largest`."""

    def __init__(self, work: Work, largest: int) -> None:
        self._work, self._largest = work, largest
        self._context = z3.Context()
        self._spent = 0
        self._lines: dict[Term, tuple[str, list[Term]]] = {}

    def impossible(self, conditions: Sequence[Term]) -> bool:
        return bool(self._check(conditions)[0] == z3.unsat)

    def example(self, conditions: Sequence[Term], sizes: Sequence[Term]) -> list[int] | None:
        """Values of `sizes` with which the conditions can all hold."""
        verdict, solver = self._check(conditions)
        if verdict != z3.sat:
            return None
        model = solver.model()
        return [model.eval(z3.Int(name_of(size), self._context), True).as_long() for size in sizes]

    def _check(self, conditions: Sequence[Term]) -> tuple[z3.CheckSatResult, z3.Solver]:
        self._work.spend(_STEPS_FOR_ASKING)
        lines: dict[Term, str] = {}
        for condition in conditions:
            self._define(condition, lines)
        solver = z3.SimpleSolver(ctx=self._context)
        solver.set("rlimit", _SOLVER_STEPS, "ctrl_c", False)
        solver.from_string("\n".join([*lines.values(), *[f"(assert {name_of(c)})" for c in conditions]]))
        verdict = solver.check()
        # The count runs on through all the questions of one context.
        before, self._spent = self._spent, solver.statistics().get_key_value("rlimit count")
        self._work.spend(max(self._spent - before, 0) // _SOLVER_STEPS_IN_ONE)
        return verdict, solver

    def _define(self, term: Term, lines: dict[Term, str]) -> None:
        if term in lines:
            return
        if term not in self._lines:
            parts = [] if term.op == "number" else list(term.args)
            parts += [factor for poly in polynomials_of(term) for factor in poly.factors()]
            self._lines[term] = self._line(term), parts
        line, parts = self._lines[term]
        for part in parts:
            self._define(part, lines)
        lines[term] = line

    def _line(self, term: Term) -> str:
        name = name_of(term)
        if term.op == "place":
            return f"(declare-const {name} Int)"
        if term.op in ("size", "number"):
            low, high = (0, self._largest) if term.op == "size" else term.args[0].range
            return f"(declare-const {name} Int) (assert (<= {_integer(low)} {name} {_integer(high)}))"
        operands = " ".join([*map(name_of, term.args), *map(_polynomial, polynomials_of(term))])
        if term.op == "constant":
            meaning = "true" if term.value else "false"
        else:
            meaning = f"({_HEADS.get(term.op, term.op)} {operands})"
        return f"(define-fun {name} () {'Bool' if term.dtype == 'bool' else 'Int'} {meaning})"


_HEADS = {"natural": "<= 0", "zero": "= 0", "quotient": "div", "choice": "ite"}


def _integer(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _polynomial(poly: Poly) -> str:
    terms = [
        f"(* {_integer(scale)} {' '.join(map(name_of, monomial))})" if monomial else _integer(scale)
        for monomial, scale in poly.ordered()
    ]
    return f"(+ 0 {' '.join(terms)})" if terms else "0"
