"""Finds what a run does that another compiler may leave undefined."""

from collections.abc import Iterator, Sequence

import numpy as np

from ircheck.interpreter import interpret
from ircheck.ir.dtypes import FLOATS, Array, dtype_of
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.runs import Budget, Trapped
from ircheck.ir.typeof import type_of
from ircheck.ir.types import exposed_tensors
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS, hazards
from ircheck.ops.declaration import Arrays, Result, tensors_of

_TRAP_HAZARDS = {"index-out-of-range": hazards.UNCHECKED_READ, "shape-mismatch": hazards.UNCHECKED_SHAPE}


def hazards_met(module: Module, args: Sequence[Value], budget: Budget) -> frozenset[str]:
    """The names, from `ircheck.ops.hazards.HAZARDS`, of all that the interpreter meets up to its end."""
    met: set[str] = set()

    def observe(call: OpCall, operands: Arrays, result: Result) -> Result:
        if declared := OPERATORS[call.op].hazards:
            met.update(declared(operands, call.attrs, result))
        met.update(_common_hazards(call, operands, tensors_of(result)))
        return result

    outcome = interpret(module, args, budget, observe=observe).outcome
    if isinstance(outcome, Trapped) and outcome.kind in _TRAP_HAZARDS:
        met.add(_TRAP_HAZARDS[outcome.kind])
    return frozenset(met)


def _common_hazards(call: OpCall, operands: Arrays, results: Arrays) -> Iterator[str]:
    """Those that many operators meet in the same way."""
    operator = OPERATORS[call.op]
    if not all(np.isfinite(x).all() for x in (*operands, *results) if dtype_of(x) in FLOATS):
        yield hazards.NON_FINITE
    if any(dtype_of(x) == "bfloat16" for x in results):
        yield hazards.UNROUNDED
    if operator.needs_static_result and not all(
        isinstance(dim, int) for tensor in exposed_tensors(call.type) for dim in tensor.shape
    ):
        yield hazards.DYNAMIC_RESULT
    if operator.empty_hazard and results[0].size and not operands[0].size:
        yield operator.empty_hazard
    if _stretches_unknown_size(call, operands, results[0]):
        yield hazards.HIDDEN_BROADCAST
    # The sign of a zero among the terms of a sum never shows in a number.
    if not operator.products and _zero_sign_matters(call, operands, results):
        yield hazards.ZERO_SIGN


def _stretches_unknown_size(call: OpCall, operands: Arrays, result: Array) -> bool:
    stretched = OPERATORS[call.op].broadcast_axes
    if stretched is None or not any(1 in x.shape for x in operands):
        return False
    axes = range(-max(x.ndim for x in operands), 0)[stretched]
    types = [tensor for arg in call.args for tensor in exposed_tensors(type_of(arg))]
    return any(
        -axis <= x.ndim
        and x.shape[axis] == 1
        and not isinstance(type_.shape[axis], int)
        and any(-axis <= y.ndim and y.shape[axis] != 1 for y in (*operands, result))
        for x, type_ in zip(operands, types, strict=False)
        for axis in axes
    )


def _zero_sign_matters(call: OpCall, operands: Arrays, results: Arrays) -> bool:
    for which, x in enumerate(operands):
        if dtype_of(x) in FLOATS and (zeros := x == 0).any():
            flipped = [*operands[:which], np.where(zeros, -x, x), *operands[which + 1 :]]
            others = tensors_of(OPERATORS[call.op].reference(flipped, call.attrs))
            if not all(map(_equal_but_for_zero_signs, results, others)):
                return True
    return False


def _equal_but_for_zero_signs(x: Array, y: Array) -> bool:
    return x.shape == y.shape and bool(((x == y) | ((x != x) & (y != y))).all())
