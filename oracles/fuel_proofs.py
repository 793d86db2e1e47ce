"""Proves the laws that make the partial evaluator end, by running its own lattice on z3 terms.

Integers are unbounded. A law of sequences is proved for every length by induction over `step`, the function
that `meet` folds: free variables stand for all that the earlier places contributed.
docs/internals/termination.md puts the laws together.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import z3

from ircheck.passes.partial_eval.fuel import TOP, Fuel, Lattice, Levels, Truth

# Counted, not timed, so that a verdict repeats on any machine.
SOLVER_STEPS = 5_000_000
# `meet` is also run whole, with top and with sequences up to this length.
WHOLE_LENGTH = 3

# A name, its statement in words, and the formula that must hold for all values of its variables.
_Claim: TypeAlias = tuple[str, str, Truth]


@dataclass(frozen=True, slots=True)
class Obligation:
    """`counterexample` gives the variables' values when the statement is refuted."""

    name: str
    statement: str
    status: Literal["proved", "refuted", "unknown"]
    counterexample: dict[str, int | bool] | None = None


def prove(lattice: type[Lattice] = Lattice, solver_steps: int = SOLVER_STEPS) -> list[Obligation]:
    """Decides each law for the evaluator's lattice, or for a subclass of it."""
    symbolic = lattice(z3.If)
    groups = (_measure_laws, _level_laws, _sequence_laws, _whole_laws, _top_laws, _limit_laws)
    return [_decide(*claim, solver_steps) for group in groups for claim in group(symbolic)]


def _decide(name: str, statement: str, formula: Truth, solver_steps: int) -> Obligation:
    solver = z3.Solver()
    solver.set("rlimit", solver_steps)
    solver.add(z3.Not(formula))
    verdict = solver.check()
    if verdict != z3.sat:
        return Obligation(name, statement, "proved" if verdict == z3.unsat else "unknown")
    model = solver.model()
    values = {
        variable.name(): model[variable].as_long()
        if z3.is_int(model[variable])
        else z3.is_true(model[variable])
        for variable in sorted(model.decls(), key=str)
    }
    return Obligation(name, statement, "refuted", values)


def _for_each_argument(lattice: Lattice, natural: bool) -> Truth:
    """That the measure of a known or unknown argument holds only numbers and, if asked, only naturals."""
    time, value, patience = z3.Ints("time value patience")

    def holds(levels: Levels) -> Truth:
        if any(level is TOP for level in levels):
            return False
        return z3.And([level >= 0 for level in levels if natural])

    known, unknown = (holds(lattice.measure([time], [each], patience)) for each in (value, None))
    return z3.If(z3.Bool("value_is_known"), known, unknown)


def _measure_laws(lattice: Lattice) -> Iterator[_Claim]:
    yield (
        "measure-natural",
        "every time, integer value and patience is measured as a natural number",
        _for_each_argument(lattice, natural=True),
    )


def _level_laws(lattice: Lattice) -> Iterator[_Claim]:
    a, b, c = z3.Ints("a b c")

    def meet(held: z3.ArithRef, offered: z3.ArithRef) -> z3.ArithRef:
        return lattice.meet_level(held, offered)[0]

    left, progress = lattice.meet_level(a, b)
    yield "level-idempotent", "meet(a, a) = a", meet(a, a) == a
    yield "level-commutative", "meet(a, b) = meet(b, a)", left == meet(b, a)
    yield (
        "level-associative",
        "meet(meet(a, b), c) = meet(a, meet(b, c))",
        meet(left, c) == meet(a, meet(b, c)),
    )
    yield "level-lower-bound", "meet(a, b) is at most a and at most b", z3.And(left <= a, left <= b)
    yield (
        "level-greatest",
        "what is below a and b is below meet(a, b)",
        z3.Implies(z3.And(c <= a, c <= b), c <= left),
    )
    yield "level-progress", "progress holds exactly when meet(a, b) < a", progress == (left < a)
    falls = [lattice.meet_level(a, offered) for offered in (lattice.clamp(b), lattice.magnitude(b))]
    yield (
        "level-rank",
        "a natural level that meets a measured one stays natural, and falls with each progress",
        z3.Implies(
            a >= 0, z3.And([z3.And(level >= 0, z3.Implies(fell, level < a)) for level, fell in falls])
        ),
    )


def _sequence_laws(lattice: Lattice) -> Iterator[_Claim]:
    a, b, c, rank_held, rank_left = z3.Ints("a b c rank_held rank_left")
    # The progress that the earlier places made, in each of the meets that a law speaks of.
    p, q, r, s = z3.Bools("p q r s")
    left, progress = lattice.step(p, a, b)
    nothing, no_progress = lattice.meet((), ())
    yield (
        "sequence-base",
        "empty sequences meet in the empty one with no progress, so each law holds at length 0",
        z3.And(nothing == (), z3.Not(no_progress)),
    )
    same, moved = lattice.step(False, a, a)
    yield (
        "sequence-idempotent",
        "one more place keeps meet(s, s) = s, with no progress",
        z3.And(same == a, z3.Not(moved)),
    )
    yield "sequence-commutative", "one more place keeps meet commutative", left == lattice.step(q, b, a)[0]
    yield (
        "sequence-associative",
        "one more place keeps meet associative",
        lattice.step(q, left, c)[0] == lattice.step(r, a, lattice.step(s, b, c)[0])[0],
    )
    yield "sequence-lower-bound", "one more place keeps meet a lower bound", z3.And(left <= a, left <= b)
    yield (
        "sequence-progress",
        "one more place keeps that progress holds exactly when some place fell",
        progress == z3.Or(p, left < a),
    )

    def ranked(held: z3.ArithRef, remaining: z3.ArithRef, fell: Truth) -> Truth:
        return z3.And(remaining >= 0, remaining <= held, z3.Implies(fell, remaining < held))

    yield (
        "sequence-rank",
        "one more place keeps that the rank, the sum of the levels, is natural and falls with each progress",
        z3.Implies(
            z3.And(ranked(rank_held, rank_left, p), a >= 0, b >= 0),
            ranked(rank_held + a, rank_left + left, progress),
        ),
    )


def _sequences(length: int) -> list[Levels]:
    return [tuple(z3.Int(f"{name}{place}") for place in range(length)) for name in "abc"]


def _equal(left: Fuel, right: Fuel) -> Truth:
    if left is TOP or right is TOP:
        return z3.BoolVal(left is right)
    return z3.And(len(left) == len(right), *[x == y for x, y in zip(left, right, strict=False)])


def _below(lower: Fuel, upper: Fuel) -> Truth:
    if lower is TOP or upper is TOP:
        return z3.BoolVal(upper is TOP)
    return z3.And([x <= y for x, y in zip(lower, upper, strict=False)])


def _whole_laws(lattice: Lattice) -> Iterator[_Claim]:
    folds, laws = [], []
    for length in range(WHOLE_LENGTH + 1):
        sequences = _sequences(length)
        levels, folded = [], False
        for pair in zip(sequences[0], sequences[1], strict=True):
            level, folded = lattice.step(folded, *pair)
            levels.append(level)
        left, progress = lattice.meet(sequences[0], sequences[1])
        folds += [_equal(left, tuple(levels)), progress == folded]

        choices: list[list[Fuel]] = [[TOP, each] for each in sequences]
        for a, b, c in itertools.product(*choices):
            left, progress = lattice.meet(a, b)
            laws += [
                _equal(lattice.meet(a, a)[0], a),
                _equal(left, lattice.meet(b, a)[0]),
                _equal(lattice.meet(left, c)[0], lattice.meet(a, lattice.meet(b, c)[0])[0]),
                _below(left, a),
                _below(left, b),
                z3.Not(_equal(left, a)) == progress,
            ]
    yield "meet-folds-step", f"meet is the fold of step, at each length up to {WHOLE_LENGTH}", z3.And(folds)
    yield (
        "meet-with-top",
        f"the lattice and progress laws hold for any mix of top and sequences of length up to {WHOLE_LENGTH}",
        z3.And(laws),
    )


def _top_laws(lattice: Lattice) -> Iterator[_Claim]:
    a, b, _ = _sequences(WHOLE_LENGTH)
    first, progress = lattice.meet(TOP, a)
    later = [lattice.meet(a, TOP)[0], lattice.meet(a, b)[0]]
    yield (
        "top-gives-way-once",
        "top gives way to the first sequence, with progress, and no later meet gives top back",
        z3.And(_equal(first, a), progress, all(fuel is not TOP for fuel in later)),
    )
    nested = any(level is TOP for fuel in (first, *later) if fuel is not TOP for level in fuel)
    yield (
        "top-never-nests",
        "neither the measure nor a meet puts top inside a sequence",
        z3.And(_for_each_argument(lattice, natural=False), not nested),
    )


def _limit_laws(lattice: Lattice) -> Iterator[_Claim]:
    allowance, spent, cost = z3.Ints("allowance spent cost")
    before, allowed = lattice.remaining(allowance, spent)
    after, allowed_after = lattice.remaining(allowance, spent + cost)
    yield (
        "limit-rank",
        "what is left of a counted limit is natural, and falls with each spending it allows",
        z3.And(before >= 0, z3.Implies(z3.And(allowed, cost >= 1), after < before)),
    )
    yield (
        "limit-stays-shut",
        "a limit that refuses goes on refusing while more is spent",
        z3.Implies(z3.And(z3.Not(allowed), cost >= 0), z3.Not(allowed_after)),
    )
    yield (
        "limit-bound",
        "a limit allows spending exactly while less than its allowance is spent",
        allowed == (spent < allowance),
    )
