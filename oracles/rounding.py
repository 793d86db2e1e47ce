"""Judges the floats of an engine that takes the interpreter's very steps and logs its inexact results.

The interpreter checks each logged result against that operator's error bound, then goes on with it. So
rounding never piles up or sends a branch the other way, and the two runs must end exactly alike.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.runs import Budget, Exhausted, Run
from ircheck.ir.types import TensorType
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS
from ircheck.ops.accuracy import widened
from ircheck.ops.declaration import Arrays, Result, tensors_of


@dataclass(frozen=True, slots=True)
class OutOfBound:
    """A logged result that rounding cannot explain. `op` is empty if the log outlasts the run."""

    op: str
    message: str


class _Refused(Exception):
    def __init__(self, op: str, message: str) -> None:
        self.verdict = OutOfBound(op, message)


def replay_rounding(
    module: Module, args: Sequence[Value], budget: Budget, rounded: Sequence[Value]
) -> Run | OutOfBound:
    """The run that the engine must equal exactly.

    Engines count memory differently, so the log of a run that exhausted it proves nothing: do not pass one.
    """
    log = iter(rounded)

    def observe(call: OpCall, operands: Arrays, result: Result) -> Result:
        if not OPERATORS[call.op].is_inexact(call.type):
            return result
        logged = _next_like(log, call.op, result)
        for field, (expected, actual) in enumerate(zip(tensors_of(result), logged, strict=True)):
            if expected.tobytes() != actual.tobytes():
                _check(call, operands, expected, actual, field)
        return logged if isinstance(result, tuple) else logged[0]

    try:
        run = interpret(module, args, budget, observe=observe)
    except _Refused as refused:
        return refused.verdict
    unused = sum(1 for _ in log)
    if unused and run.outcome != Exhausted("memory"):
        return OutOfBound("", f"the engine ran {unused} more inexact operator call(s) than the interpreter")
    return run


def _next_like(log: Iterator[Value], op: str, result: Result) -> tuple[Array, ...]:
    logged = next(log, None)
    if logged is None:
        raise _Refused(op, f"the interpreter reached a call of {op} that the engine never ran")
    fields = logged if isinstance(logged, tuple) else (logged,)
    tensors = tuple([each for each in fields if isinstance(each, np.ndarray)])
    if _types(tensors) != _types(tensors_of(result)):
        raise _Refused(op, f"{op} gave {_types(tensors)}, not {_types(tensors_of(result))}")
    return tensors


def _types(tensors: Arrays) -> str:
    return ", ".join([str(TensorType(each.shape, dtype_of(each))) for each in tensors])


def _check(call: OpCall, operands: Arrays, expected: Array, actual: Array, field: int) -> None:
    operator = OPERATORS[call.op]
    assert operator.error is not None
    bound = np.zeros(expected.shape)
    if field == 0:
        bound = bound + operator.error(operands, call.attrs, expected)
    fine = expected == actual
    if dtype_of(expected) in FLOATS:
        want, got = widened(expected), widened(actual)
        fine |= (np.isnan(want) & np.isnan(got)) | (np.abs(want - got) <= bound) | (bound == np.inf)
        # The order of a sum decides the sign of its zero, but a math library has no such freedom.
        if operator.scalar or field:
            fine &= (want != 0) | (got != 0) | (np.signbit(want) == np.signbit(got))
    if not fine.all():
        at = tuple(np.argwhere(~fine)[0].tolist())
        inputs = [np.broadcast_to(x, expected.shape)[at] for x in operands] if operator.scalar else []
        name = f"{call.op}({', '.join(map(str, inputs))})" if inputs else call.op
        place = (f" in field {field}" if field else "") + (f" at {list(at)}" if at else "")
        raise _Refused(
            call.op,
            f"{name} on {dtype_of(expected)} gave {actual[at]!s}{place}, "
            f"but the reference gives {expected[at]!s} and rounding explains only {bound[at]:.3g}",
        )
