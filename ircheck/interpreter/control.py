"""Follows a program's calls and branches without making its tensors, so that memory is no limit."""

from collections.abc import Sequence
from typing import Any

from ircheck.interpreter.environment import Environment
from ircheck.interpreter.machine import Closure, Machine
from ircheck.ir.dims import DimVar
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.runs import MAX_CALL_DEPTH, NO_HOOKS, Budget, Exhausted
from ircheck.ir.types import TensorType, TupleType, Type
from ircheck.ir.values import Value
from ircheck.ops import OPERATORS

_ANY_MEMORY = 1 << 62
_DEEP = MAX_CALL_DEPTH - 1_000
_RECENT_CALLS = 200


def outlasts(module: Module, args: Sequence[Value], steps: int) -> bool | None:
    """Whether `@main`, unless it traps, takes more than `steps`. None if that depends on a tensor."""
    closure, cut = None, False
    machine = _ControlMachine(module, Budget(steps, _ANY_MEMORY), NO_HOOKS, None)
    while True:
        try:
            outcome = machine.run(closure or Closure(module.main, None, "@main", machine), args).outcome
        except _Unknowable:
            return None
        except _TooDeep as deep:
            # While the innermost call goes on, so do those that wait for it.
            closure, args, cut = deep.closure, deep.values, True
            machine.stack.clear()
        else:
            if outcome == Exhausted("steps"):
                return True
            return None if cut or isinstance(outcome, Exhausted) else False


class _Unknowable(Exception):
    pass


class _TooDeep(Exception):
    def __init__(self, closure: Closure, values: Sequence[Value]) -> None:
        self.closure = closure
        self.values = values


# Stands for a tensor that has axes, or a scalar that comes from one.
_UNMADE = object()


class _ControlMachine(Machine):
    def call(self, closure: Closure, args: Sequence[Value], types: Sequence[Type] = ()) -> Value:
        if len(self.stack) > _DEEP and any(
            env.function is closure.function for env in self.stack[-_RECENT_CALLS:]
        ):
            raise _TooDeep(closure, args)
        return super().call(closure, args)

    def apply(self, call: OpCall, args: list[Any]) -> Any:
        operator = OPERATORS[call.op]
        if operator.transparent:
            return args[0]
        if isinstance(call.type, TupleType):
            return (_UNMADE,) * len(call.type.fields)
        assert isinstance(call.type, TensorType)
        if call.type.shape or any(x is _UNMADE or x.ndim for x in (args[0] if operator.variadic else args)):
            return _UNMADE
        return super().apply(call, args)

    def holds(self, condition: Any) -> bool:
        if condition is _UNMADE:
            raise _Unknowable
        return bool(condition)

    def check_shapes(
        self, values: Sequence[Any], types: Sequence[Type], binds: Sequence[DimVar], env: Environment
    ) -> None:
        """Sizes decide nothing but traps."""
