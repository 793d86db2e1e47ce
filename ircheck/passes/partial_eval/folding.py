"""Operator calls: run now if every operand is known, and otherwise left in place."""

import numpy as np

from ircheck.ir import Array, OpCall, TupleType, Type
from ircheck.ir.runs import BudgetExhausted, Trap
from ircheck.ops import OPERATORS
from ircheck.ops.evaluate import evaluate
from ircheck.passes.partial_eval import limits
from ircheck.passes.partial_eval.let_list import LetList
from ircheck.passes.partial_eval.values import Compound, Partial


def apply_operator(lets: LetList, call: OpCall, args: list[Partial], type_: Type) -> Partial:
    operator = OPERATORS[call.op]
    if operator.transparent:
        value = args[0]
        if value.static is not None and not operator.effectful:
            return value
        result = lets.emit(OpCall(call.op, lets.use_all(args), call.attrs, type_), type_, value.harmless)
        return result if value.static is None else value

    operands = _known_operands(args)
    if operands is not None and not operator.effectful:
        try:
            folded = evaluate(operator, operands, call.attrs, limits.FOLDED_BYTES)
        except (Trap, BudgetExhausted):
            pass  # It traps, or makes its large result, only in the runs that get here.
        else:
            if not isinstance(folded, tuple):
                return lets.tensor(folded, type_)
            assert isinstance(type_, TupleType)
            return lets.tuple_of(list(map(lets.tensor, folded, type_.fields)))
    return lets.emit(OpCall(call.op, lets.use_all(args), call.attrs, type_), type_)


def _known_operands(args: list[Partial]) -> list[Array] | None:
    operands = []
    for arg in args:
        for operand in arg.static.fields if isinstance(arg.static, Compound) else (arg,):
            if not isinstance(operand.static, np.ndarray):
                return None
            operands.append(operand.static)
    return operands
