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
from ircheck.ir.runs import Budget, Returned
from ircheck.ir.values import Value
from ircheck.oracles.agreement import Reference, check_refinement
from ircheck.oracles.invariants import ill_formed, type_change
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
        result = Reference(self.after, mapped, budget, interpret(self.after, mapped, budget))
        verdict = check_refinement(source, result, self.reorders_floats)
        return verdict if isinstance(verdict, Disagree) else None


def _widen(
    pair: _Pair, samples: Sequence[tuple[Value, ...]], widest: Bounds, search: Search, symbolic_steps: int
) -> Verification:
    best = Verification("unknown", "no input within the bounds makes the source return")
    tried: dict[str, int] = {}
    try:
        with evaluating(symbolic_steps, widest.size) as operators:
            rearrange: Rearrange = tuple
            if pair.map_args:
                rearrange = rearrangement(pair.mapped, pair.before.main.type.params, samples, operators.terms)
            for bounds in [*map(widest.at_most, _NARROWER), widest]:
                if not tried or any(getattr(bounds, name) > bound for name, bound in tried.items()):
                    outcome = decide(pair.before, pair.after, rearrange, bounds, operators, search)
                if isinstance(outcome, Suspicious):
                    return _replayed(pair, outcome, Budget(symbolic_steps))
                if not outcome.cut:
                    if isinstance(outcome, Refines):
                        return Verification("proved", "for all inputs")
                    return Verification("unknown", "the source returns on no input")
                tried = {name: getattr(bounds, name) for name in _WORDS if name in outcome.cut}
                if isinstance(outcome, Refines):
                    limits = ", and ".join(_WORDS[name].format(bounds) for name in tried)
                    best = Verification("bounded", f"for all inputs with {limits}", bounds=bounds)
    except Undecided as undecided:
        if best.verdict == "unknown":
            return Verification("unknown", str(undecided))
        return replace(best, reason=f"{best.reason}; with wider bounds, {undecided}")
    return best


def _replayed(pair: _Pair, suspicious: Suspicious, budget: Budget) -> Verification:
    if found := pair.replay(suspicious.args, budget):
        return Verification("counterexample", found.message, suspicious.args)
    if pair.reorders_floats:
        return Verification("unknown", "the results are not the same bit for bit, which this pass is allowed")
    return Verification("unknown", suspicious.excuse)
