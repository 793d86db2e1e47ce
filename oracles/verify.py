"""Whether a transformation is right for all inputs. docs/verify.md says what each verdict promises."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from ircheck.choices import SeededChoices
from ircheck.generators import generate_inputs
from ircheck.interpreter import interpret
from ircheck.ir.errors import InputError
from ircheck.ir.fit import as_value, require_fit
from ircheck.ir.nodes import Module
from ircheck.ir.runs import DEFAULT_BUDGET, Budget, Exhausted, Returned
from ircheck.ir.values import Value
from ircheck.llvm import compile_module
from ircheck.oracles.agreement import Reference, check_refinement
from ircheck.oracles.invariants import ill_formed, redefined_type, type_change
from ircheck.oracles.symbolic.limits import DEFAULT_BOUNDS, SOLVER_STEPS, SYMBOLIC_STEPS, Bounds, Undecided
from ircheck.oracles.symbolic.rearranging import rearrangement
from ircheck.oracles.symbolic.refinement import Rearrange, Refines, Suspicious, decide
from ircheck.oracles.symbolic.search import Search
from ircheck.oracles.symbolic.session import evaluating
from ircheck.oracles.verdict import Disagree

__all__ = ["VERDICTS", "Bounds", "Verification", "verify"]

VERDICTS = ("proved", "bounded", "counterexample", "unknown")
MapArgs: TypeAlias = Callable[[Module, Sequence[Value]], Sequence[Value]]

_SAMPLES = 6
# Narrow bounds go first: they give small counterexamples, and a verdict to fall back on.
_NARROWER = (2, 4)
_SAMPLE_BUDGET = Budget(steps=2_000, memory=1 << 24)
_WORDS = {
    "recursion": "calls of a function nested up to {0.recursion} deep inside the first",
    "data": "a data type nested up to {0.data} deep inside itself",
    "size": "dynamic sizes up to {0.size}",
}
_NO_REPLAY = "the solver's counterexample does not replay on the interpreter"
_ROUNDING = "the results are not the same bit for bit, which this pass is allowed"
_UNFINISHED = "the result goes beyond the bounds on an input where the source does not"


@dataclass(frozen=True, slots=True, eq=False)
class Verification:
    """A `counterexample` has `args`, for the source. A `bounded` verdict has the `bounds` that it covers."""

    verdict: Literal["proved", "bounded", "counterexample", "unknown"]
    reason: str
    args: tuple[Value, ...] | None = None
    bounds: Bounds | None = None


def verify(
    before: Module,
    after: Module,
    *,
    map_args: MapArgs | None = None,
    reorders_floats: bool = False,
    bounds: Bounds = DEFAULT_BOUNDS,
    solver_steps: int = SOLVER_STEPS,
    symbolic_steps: int = SYMBOLIC_STEPS,
) -> Verification:
    """Whether `after` gives the same value and `debug` calls as `before`, wherever that gives a value.

    `map_args` and `reorders_floats` are as on a `Pass`. Raises InputError for modules that do not compare.
    """
    for side, module in (("source", before), ("result", after)):
        if message := ill_formed(module):
            raise InputError(f"the {side} is ill-formed: {message}")
    if not map_args and (message := type_change(before, after)):
        raise InputError(message)
    pair = _Pair(before, after, map_args, reorders_floats)
    samples: Sequence[tuple[Value, ...]] = ()
    with suppress(InputError):
        samples = generate_inputs(SeededChoices("verify"), before, _SAMPLES)
    for args in samples:
        if found := pair.replay(args, _SAMPLE_BUDGET):
            return Verification("counterexample", found.message, args)
    return _widen(pair, samples, bounds, Search(solver_steps), symbolic_steps)


@dataclass(frozen=True, slots=True, eq=False)
class _Pair:
    before: Module
    after: Module
    map_args: MapArgs | None
    reorders_floats: bool

    def mapped(self, args: Sequence[Value]) -> tuple[Value, ...]:
        return tuple(map(as_value, self.map_args(self.before, args) if self.map_args else args))

    def replay(self, args: tuple[Value, ...], budget: Budget) -> Disagree | None:
        mapped = self.mapped(args)
        require_fit(mapped, self.after.main.type.params, self.after, "the result's @main")
        source = Reference(self.before, args, budget, interpret(self.before, args, budget))
        if not isinstance(source.run.outcome, Returned):
            return None
        # A result that needs more steps gets them from `check_refinement`, which tries native code first.
        brief = Budget(_SAMPLE_BUDGET.steps, budget.memory)
        result = Reference(self.after, mapped, brief, interpret(self.after, mapped, brief))
        verdict = check_refinement(source, result, self.reorders_floats)
        if not isinstance(verdict, Disagree):
            return None
        # The saved case replays with the default budget, so the result must outlast that too.
        if verdict.kind == "diverges":
            outcome = compile_module(self.after)(mapped, DEFAULT_BUDGET).outcome
            return verdict if outcome == Exhausted("steps") else None
        return verdict


def _widen(
    pair: _Pair, samples: Sequence[tuple[Value, ...]], widest: Bounds, search: Search, symbolic_steps: int
) -> Verification:
    best = Verification("unknown", "no input within the bounds makes the source return")
    # The bounds that the last attempt reached. Widening only the others would change nothing.
    reached: dict[str, int] = {}
    try:
        with evaluating(symbolic_steps, widest.size) as operators:
            rearrange: Rearrange = tuple
            if pair.map_args:
                if message := redefined_type(pair.before, pair.after):
                    raise Undecided(message)
                rearrange = rearrangement(pair.mapped, pair.before.main.type.params, samples, operators.terms)
            for bounds in dict.fromkeys([*map(widest.at_most, _NARROWER), widest]):
                if not reached or any(getattr(bounds, name) > bound for name, bound in reached.items()):
                    outcome = decide(pair.before, pair.after, rearrange, bounds, operators, search)
                if isinstance(outcome, Suspicious):
                    if found := pair.replay(outcome.args, Budget(symbolic_steps)):
                        return Verification("counterexample", found.message, outcome.args)
                    if not outcome.unfinished:
                        return Verification("unknown", _ROUNDING if pair.reorders_floats else _NO_REPLAY)
                    if bounds == widest:
                        raise Undecided(_UNFINISHED)
                    reached = {}
                    continue
                if not outcome.cut:
                    if isinstance(outcome, Refines):
                        return Verification("proved", "for all inputs")
                    return Verification("unknown", "the source returns on no input")
                reached = {name: getattr(bounds, name) for name in _WORDS if name in outcome.cut}
                if isinstance(outcome, Refines):
                    limits = ", and ".join(_WORDS[name].format(bounds) for name in reached)
                    best = Verification("bounded", f"for all inputs with {limits}", bounds=bounds)
    except Undecided as undecided:
        if best.verdict == "unknown":
            return Verification("unknown", str(undecided))
        return replace(best, reason=f"{best.reason}; with wider bounds, {undecided}")
    return best
