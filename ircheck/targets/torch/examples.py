"""Which inputs PyTorch can be given, and made-up ones: a tracer needs some to show a pass any graph."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ircheck.interpreter import interpret
from ircheck.ir.dims import ANY, dim_vars, substitute_dim
from ircheck.ir.dtypes import FLOATS, NUMPY_DTYPE, Array, dtype_of
from ircheck.ir.nodes import Module, OpCall
from ircheck.ir.runs import Budget, Exhausted
from ircheck.ir.types import DataType, TensorType, TupleType, Type
from ircheck.ir.values import Data, Value
from ircheck.ops import OPERATORS, hazards
from ircheck.ops.declaration import Result
from ircheck.targets.interface import Untested
from ircheck.targets.kit.spelling import reduced_axes

# Dynamo treats the sizes 0 and 1 apart.
_SIZE = 3
_DEEPEST = 6
_CONVOLUTIONS = ("nn.conv1d", "nn.conv2d")


def example_inputs(module: Module, most_calls: int) -> list[tuple[Value, ...]]:
    """One on which the program ends and cannot kill the process, or none."""
    for fill in (2, 1, 0):
        try:
            args = tuple([_value(module, each, fill, 0) for each in module.main.type.params])
        except RecursionError:
            break
        with suppress(Untested):
            # Dynamo captures a graph before it runs it, so a trap is no obstacle.
            if not isinstance(
                interpret(module, args, Budget(most_calls), observe=_refuse_deadly).outcome, Exhausted
            ):
                return [args]
    return []


def obstacle(module: Module, args: Sequence[Value], most_calls: int) -> str | None:
    """Why PyTorch must not be run on this input."""
    try:
        outcome = interpret(module, args, Budget(most_calls), observe=_refuse_undefined).outcome
    except Untested as untested:
        return str(untested)
    return f"Dynamo would unroll more than {most_calls} calls" if isinstance(outcome, Exhausted) else None


def _meets(hazard: str, call: OpCall, operands: Sequence[Array], result: Result) -> bool:
    declared = OPERATORS[call.op].hazards
    return declared is not None and hazard in declared(operands, call.attrs, result)


def _refuse_deadly(call: OpCall, operands: Sequence[Array], result: Result) -> Result:
    if _meets(hazards.DIVISION_OVERFLOW, call, operands, result):
        raise Untested("PyTorch dies on division-overflow")
    return result


def _refuse_undefined(call: OpCall, operands: Sequence[Array], result: Result) -> Result:
    """Each is only a part of one of our hazards: integers wrap as ours do, and infinities mostly work."""
    padded = call.op in _CONVOLUTIONS and any(call.attrs["padding"])
    if padded and not np.isfinite(operands[1]).all():
        raise Untested("PyTorch may or may not multiply padding by a non-finite weight")
    if call.op in _CONVOLUTIONS and not all(each.size for each in operands):
        raise Untested("PyTorch has shapes of its own for a convolution of an empty tensor")
    if call.op in ("max", "min") and not operands[0].size:
        axes = reduced_axes(call)
        if axes is None or not all(operands[0].shape[axis] for axis in axes):
            raise Untested("PyTorch takes no extreme along an empty axis")
    if any(dtype_of(x) in FLOATS for x in operands) and _meets(hazards.CAST_RANGE, call, operands, result):
        raise Untested("PyTorch leaves cast-range undefined for floats")
    return result


def _value(module: Module, type_: Type, fill: int, depth: int) -> Value:
    if isinstance(type_, TensorType):
        sizes = [
            _SIZE if x == ANY else substitute_dim(x, dict.fromkeys(dim_vars(x), _SIZE)) for x in type_.shape
        ]
        return np.full([max(x, 0) for x in sizes if isinstance(x, int)], fill, NUMPY_DTYPE[type_.dtype])
    if isinstance(type_, TupleType):
        return tuple([_value(module, each, fill, depth) for each in type_.fields])
    assert isinstance(type_, DataType)
    if depth > _DEEPEST:
        raise RecursionError
    # The first constructor is by custom the one that ends a recursion.
    constructor = module.types[type_.name].constructors[-1 if depth == 0 else 0]
    fields = constructor.field_types(type_.args)
    return Data(constructor.name, tuple([_value(module, each, fill, depth + 1) for each in fields]))
