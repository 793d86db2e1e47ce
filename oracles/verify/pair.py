"""A source and its result, and what the interpreter says of them on one input."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from ircheck.choices import Choices, SeededChoices
from ircheck.generators.tensors import draw_tensor
from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.fit import as_value, require_fit
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.runs import DEFAULT_BUDGET, Budget, Exhausted, Returned, Trapped
from ircheck.ir.values import Value
from ircheck.llvm import compile_module
from ircheck.ops.declaration import Result
from ircheck.ops.hazards import ZERO_SIGN
from ircheck.oracles.agreement import Reference, check_refinement
from ircheck.oracles.compare import difference
from ircheck.oracles.hazards import hazards_met
from ircheck.oracles.invariants import redefined_type
from ircheck.oracles.probes import Args
from ircheck.oracles.regrouping import regrouping_may_explain
from ircheck.oracles.symbolic.limits import Undecided
from ircheck.oracles.symbolic.rearranging import rearrangement
from ircheck.oracles.verdict import Disagree
from ircheck.oracles.verify.verification import Verification

MapArgs: TypeAlias = Callable[[Module, Sequence[Value]], Sequence[Value]]

SAMPLE_BUDGET = Budget(steps=2_000, memory=1 << 24)
# For an input that was chosen to be large.
PROBE_BUDGET = Budget(steps=20_000, memory=1 << 29)
# An input that meets a hazard is tried again with other numbers in place of those past each of these.
_ORDINARY_UP_TO = (1e4, 100, 8, 0, 0, 0)


@dataclass(frozen=True, slots=True, eq=False)
class Pair:
    before: Module
    after: Module
    map_args: MapArgs | None
    reorders_floats: bool
    reals: bool
    samples: Sequence[Args]
    assumes: frozenset[str] = frozenset()
    # The assumed hazards that were met on inputs where the two differ.
    excused: set[str] = field(default_factory=set)

    @property
    def may_round(self) -> bool:
        """Then no difference counts that some way of rounding the two programs can explain."""
        return self.reorders_floats or self.reals

    def rearrange(self, constant: Callable[[Value], Any]) -> Callable[[Sequence[Any]], Sequence[Any]]:
        """What `map_args` does, for values of another kind, which `constant` makes. Raises Undecided."""
        if not self.map_args:
            return tuple
        if message := redefined_type(self.before, self.after):
            raise Undecided(message)
        return rearrangement(self._mapped, self.before.main.type.params, self.samples, constant)

    def returns(self, args: Args) -> bool:
        return isinstance(interpret(self.before, args, PROBE_BUDGET).outcome, Returned)

    def calls_made(self, args: Args) -> tuple[set[OpCall], bool]:
        """The operator calls that the result gets through, and whether it then traps."""
        made = set()

        def observe(call: OpCall, operands: Sequence[Array], result: Result) -> Result:
            made.add(call)
            return result

        run = interpret(self.after, self._mapped(args), PROBE_BUDGET, observe=observe)
        return made, isinstance(run.outcome, Trapped)

    def refuted(self, inputs: Iterable[Args], budget: Budget) -> Verification | None:
        """A difference where an assumed hazard is met counts only if a milder input shows one too."""
        for args in inputs:
            if not (found := self._replay(args, budget)):
                continue
            if not (met := self._assumed_in(args, budget)):
                return Verification("counterexample", found.message, args)
            self.excused.update(met)
            choose = SeededChoices("milder")
            for most in _ORDINARY_UP_TO:
                milder = tuple([_milder(choose, each, most) for each in args])
                if (found := self._replay(milder, budget)) and not self._assumed_in(milder, budget):
                    return Verification("counterexample", found.message, milder)
        return None

    def _assumed_in(self, args: Args, budget: Budget) -> frozenset[str]:
        met = self.assumes and self.assumes & hazards_met(self.before, args, budget)
        if ZERO_SIGN in self.assumes and self._equal_as_numbers(args, budget):
            return met | {ZERO_SIGN}
        return met

    def _equal_as_numbers(self, args: Args, budget: Budget) -> bool:
        runs = interpret(self.before, args, budget), interpret(self.after, self._mapped(args), budget)
        if not all(isinstance(run.outcome, Returned) for run in runs):
            return False
        source, result = [(run.result(), *run.debug) for run in runs]
        # Any tolerance lets the two zeros be equal, and this one nothing else.
        return not difference(source, result, rtol=sys.float_info.min)

    def _mapped(self, args: Sequence[Value]) -> Args:
        return tuple(map(as_value, self.map_args(self.before, args) if self.map_args else args))

    def _replay(self, args: Args, budget: Budget) -> Disagree | None:
        mapped = self._mapped(args)
        require_fit(mapped, self.after.main.type.params, self.after, "the result's @main")
        source = Reference(self.before, args, budget, interpret(self.before, args, budget))
        if not isinstance(source.run.outcome, Returned):
            return None
        # A result that needs more steps gets them from `check_refinement`, which tries native code first.
        brief = Budget(SAMPLE_BUDGET.steps, budget.memory)
        result = Reference(self.after, mapped, brief, interpret(self.after, mapped, brief))
        verdict = check_refinement(source, result, self.may_round)
        if not isinstance(verdict, Disagree):
            return None
        # The saved case replays with the default budget, so the result must outlast that too.
        if verdict.kind == "diverges":
            outcome = compile_module(self.after)(mapped, DEFAULT_BUDGET).outcome
            return verdict if outcome == Exhausted("steps") else None
        regrouped = self.may_round and not self.map_args and isinstance(verdict.actual.outcome, Returned)
        return (
            None if regrouped and regrouping_may_explain(self.before, self.after, args, budget) else verdict
        )


def _milder(choose: Choices, value: Value, most: float) -> Value:
    """With ordinary numbers in place of NaNs, float zeros, and numbers of a size past `most`."""
    if isinstance(value, tuple):
        return tuple([_milder(choose, each, most) for each in value])
    if not isinstance(value, np.ndarray):
        return value
    dtype, size = dtype_of(value), np.abs(value.astype(np.float64))
    kept = (size <= most) & ((size > 0) | (dtype not in FLOATS))
    return np.where(kept, value, draw_tensor(choose, value.shape, dtype, "plain"))
