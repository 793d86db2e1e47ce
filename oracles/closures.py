"""Compares the functions in two results by calling them, since nothing else tells them apart."""

import contextlib
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from ircheck.choices import SeededChoices
from ircheck.generators.inputs import generate_values
from ircheck.interpreter.machine import Closure
from ircheck.ir.dtypes import dtype_of
from ircheck.ir.errors import InputError
from ircheck.ir.fit import as_value
from ircheck.ir.runs import Budget, Returned, Run, Trap, Trapped
from ircheck.ir.types import TensorType
from ircheck.ir.values import Cell, FunctionValue, Value, detached
from ircheck.llvm.execution import CompiledFunction
from ircheck.oracles.compare import Judge, all_parts, difference, paired_parts, run_difference
from ircheck.oracles.divergence import diverges, patient_budget
from ircheck.oracles.verdict import Agree, Disagree, Inconclusive, Verdict
from ircheck.text import format_value

# In each round every function is called once, so that each meets the state that the others leave.
_ROUNDS = 6
_MOST_FUNCTIONS = 64
_MOST_STEPS = 50_000


class _NoValue(Exception):
    """The source's function gave none, so the other's call is not made, and the two states have parted."""


def compare_closures(
    source: Callable[[], tuple[Run, Judge | None]], other: Callable[[], Run], budget: Budget
) -> Verdict:
    """Calls change what closures captured, so `source` and `other` must make new runs each time."""
    skipped: set[tuple[int, int]] = set()
    while True:
        with contextlib.suppress(_NoValue):
            return _Calls(*source(), other(), budget, skipped).compare()


class _Calls:
    def __init__(
        self, expected: Run, judge: Judge | None, actual: Run, budget: Budget, skipped: set[tuple[int, int]]
    ) -> None:
        self._expected, self._actual = expected, actual
        self._judge = judge
        self._budget = Budget(min(budget.steps, _MOST_STEPS), budget.memory)
        self._skipped = skipped

    def compare(self) -> Verdict:
        if message := run_difference(self._expected, self._actual, self._judge):
            return Disagree(self._actual, message)
        groups = deque([("", self._expected, self._actual)])
        unjudged, seen = "", 0
        while groups:
            history, expected, actual = groups.popleft()
            functions = _functions(expected, actual)
            if seen + len(functions) > _MOST_FUNCTIONS:
                functions = functions[: _MOST_FUNCTIONS - seen]
                unjudged = "the result holds too many functions to call them all"
            judged = set()
            for turn in range(_ROUNDS):
                for number, (wanted, got) in enumerate(functions, seen):
                    if (number, turn) in self._skipped:
                        continue
                    try:
                        args = _arguments(wanted, number, turn)
                    except InputError:
                        unjudged = "the result holds a function for which no arguments can be made up"
                        continue
                    runs = self._call(wanted, got, args, (number, turn))
                    which = f" {number - seen + 1}" if len(functions) > 1 else ""
                    call = f"{history}the returned function{which} on ({', '.join(map(format_value, args))})"
                    if verdict := self._fault(call, *runs, live=isinstance(got, Closure)):
                        return verdict
                    # Two calls of a maker show whether what it makes shares state, or ignores its arguments.
                    if (number, 1) not in judged:
                        groups.append((f"{call}, then ", *runs))
                    judged.add((number, int((number, 0) in judged)))
                if turn == _ROUNDS // 2 and all(isinstance(got, Closure) for _, got in functions):
                    _overwrite_refs(expected, actual, functions)
            if not unjudged and any((seen + at, 0) not in judged for at in range(len(functions))):
                unjudged = "a function in the source's result gave no value on any arguments"
            seen += len(functions)
        return Inconclusive(unjudged) if unjudged else Agree(self._actual)

    def _call(
        self, wanted: Closure, got: FunctionValue, args: Sequence[Value], key: tuple[int, int]
    ) -> tuple[Run, Run]:
        expected = wanted.run(args, self._budget)
        if not isinstance(expected.outcome, Returned):
            self._skipped.add(key)
            raise _NoValue
        if isinstance(got, Closure | CompiledFunction):
            return expected, got.run(args, patient_budget(expected, self._budget))
        # What another engine's function gives to `debug` cannot be seen.
        try:
            return expected, Run(Returned(as_value(got(*map(detached, args)))), expected.debug)
        except Trap as trap:
            return expected, Run(Trapped(trap.kind))

    def _fault(self, call: str, expected: Run, actual: Run, *, live: bool) -> Verdict | None:
        """Only the interpreter's refs are `live`: the very cells that its closures write to."""
        if diverges(expected, actual):
            return Disagree(self._actual, f"calling {call}: it diverges", "diverges")
        if not isinstance(actual.outcome, Returned | Trapped):
            return Inconclusive("only the result runs out of memory")
        if message := run_difference(expected, actual, self._judge):
            return Disagree(self._actual, f"calling {call}: {message}")
        if live and (message := run_difference(self._expected, self._actual, self._judge)):
            return Disagree(self._actual, f"after calling {call}: {message}")
        return None


def holds_functions(run: Run) -> bool:
    if not isinstance(run.outcome, Returned):
        return False
    return any(isinstance(part, FunctionValue) for part in all_parts([run.outcome.value]))


def _functions(expected: Run, actual: Run) -> list[tuple[Closure, FunctionValue]]:
    pairs = paired_parts(expected.result(), actual.result())
    return [
        (one, other)
        for one, other, _ in pairs
        if isinstance(one, Closure) and isinstance(other, FunctionValue)
    ]


def _arguments(function: Closure, number: int, turn: int) -> tuple[Value, ...]:
    rows = generate_values(
        SeededChoices(number), function.machine.module, function.parameter_types(), turn + 1
    )
    return rows[turn]


def _overwrite_refs(expected: Run, actual: Run, functions: Sequence[tuple[Closure, FunctionValue]]) -> None:
    """Whoever gets a ref may write to it, and a closure that captured it must see that."""
    choose = SeededChoices(0)
    for one, other, _ in paired_parts(expected.result(), actual.result()) if functions else ():
        if isinstance(one, Cell) and isinstance(other, Cell) and isinstance(old := one.content, np.ndarray):
            type_ = TensorType(old.shape, dtype_of(old))
            drawn = [row[0] for row in generate_values(choose, functions[0][0].machine.module, [type_], 3)]
            one.content = other.content = next((x for x in drawn if difference(old, x)), old)
