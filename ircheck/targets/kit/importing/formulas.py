"""Arithmetic in which a Python number takes the dtype of the tensor beside it."""

from collections.abc import Callable
from typing import TypeAlias

from ircheck.ir import nodes as n
from ircheck.targets.kit.importing.expressions import number, op, tensor_type

Operand: TypeAlias = n.Expr | float


def alike(*operands: Operand) -> list[n.Expr]:
    """Numbers alone are int64."""
    tensors = [each for each in operands if not isinstance(each, int | float)]
    dtype = tensor_type(tensors[0]).dtype if tensors else "int64"
    return [number(each, dtype) if isinstance(each, int | float) else each for each in operands]


def _binary(name: str) -> Callable[[Operand, Operand], n.Expr]:
    return lambda left, right: op(name, *alike(left, right))


add = _binary("add")
subtract = _binary("subtract")
multiply = _binary("multiply")
divide = _binary("divide")
floor_divide = _binary("floor_divide")
floor_mod = _binary("floor_mod")
power = _binary("power")
minimum = _binary("minimum")
maximum = _binary("maximum")
equal = _binary("equal")
less = _binary("less")


def where(condition: n.Expr, then: Operand, otherwise: Operand) -> n.Expr:
    return op("where", condition, *alike(then, otherwise))


def clamp(x: n.Expr, low: Operand, high: Operand) -> n.Expr:
    """Crossed bounds give the upper one."""
    return minimum(maximum(x, low), high)
