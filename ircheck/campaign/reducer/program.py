"""A program under reduction, and the measure that every accepted step lowers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ircheck import ir
from ircheck.ir.equality import structural_hash
from ircheck.ir.traverse import binders, written_types
from ircheck.ir.types import walk_type
from ircheck.ops import OPERATORS

PLAIN_DTYPES = ("int32", "float32", "bool")


@dataclass(frozen=True, slots=True, eq=False)
class Program:
    module: ir.Module
    args: tuple[ir.Value, ...] | None

    def with_module(self, **changes: object) -> "Program":
        return Program(replace(self.module, **changes), self.args)  # type: ignore[arg-type]

    def with_function(self, name: str, function: ir.Function) -> "Program":
        return self.with_module(functions={**self.module.functions, name: function})

    def with_inputs(self, inputs: Sequence[tuple[ir.Var, ir.Value]]) -> "Program":
        """Gives `@main` more parameters, each with its argument."""
        if not inputs:
            return self
        main = self.module.main
        params = (*main.params, *[param for param, _ in inputs])
        args = None if self.args is None else (*self.args, *[value for _, value in inputs])
        return Program(self.with_function("main", replace(main, params=params)).module, args)


class Size(NamedTuple):
    """Natural numbers compared in order, so no chain of smaller programs is endless."""

    nodes: int
    links: int  # Uses of names other than @main's parameters: each keeps a definition alive.
    structure: int  # Binders, patterns, types, flags and attributes.
    data: int


def size_of(program: Program) -> Size:
    module = program.module
    inputs = set(module.main.params)
    nodes = links = data = 0
    structure = len(module.devices)
    for typedef in module.types.values():
        fields = [field for each in typedef.constructors for field in each.fields]
        structure += 1 + len(typedef.type_params) + len(typedef.constructors) + sum(map(_type_size, fields))
    for function in module.functions.values():
        for node in ir.walk(function):
            nodes += 1
            if isinstance(node, ir.Var | ir.Global):
                links += node not in inputs
            elif isinstance(node, ir.Constant):
                structure += _type_size(ir.type_of(node)) - 1
                data += _array_size(node.value)
            else:
                structure += len(binders(node)) + sum(map(_type_size, written_types(node))) + _details(node)
    for value in walk_values(program.args or ()):
        data += _array_size(value) if isinstance(value, np.ndarray) else 1 << 20
    return Size(nodes, links, structure, data)


def fingerprint(program: Program) -> tuple[object, ...]:
    """Equal for two programs that differ only in the names of their variables."""
    return (structural_hash(program.module), *map(_value_key, walk_values(program.args or ())))


def walk_values(values: Sequence[ir.Value]) -> Iterator[ir.Value]:
    pending = list(values)[::-1]
    while pending:
        value = pending.pop()
        yield value
        if isinstance(value, tuple):
            pending.extend(value[::-1])
        elif isinstance(value, ir.Data):
            pending.extend(value.fields[::-1])


def unusual_attributes(call: ir.OpCall) -> list[str]:
    return [each.name for each in OPERATORS[call.op].attributes if call.attrs[each.name] != each.default]


def _value_key(value: ir.Value) -> object:
    if isinstance(value, np.ndarray):
        return hash((ir.dtype_of(value), value.shape, value.tobytes()))
    if isinstance(value, ir.Data):
        return value.constructor
    return len(value) if isinstance(value, tuple) else value


def _details(node: ir.Expr) -> int:
    match node:
        case ir.OpCall():
            return len(unusual_attributes(node))
        case ir.Block():
            return sum(each.flow is not ir.Flow.PLAIN for each in node.bindings)
        case ir.Function():
            return len(node.type_params) + len(node.dim_params) + node.pure + node.private + len(node.attrs)
        case ir.Match():
            return (not node.complete) + sum(_pattern_size(clause.pattern) for clause in node.clauses)
        case ir.Cast():
            return len(node.binds)
        case _:
            return 0


def _pattern_size(pattern: ir.Pattern) -> int:
    return 0 if isinstance(pattern, ir.Var | ir.Wildcard) else 1 + sum(map(_pattern_size, pattern.fields))


def _type_size(type_: ir.Type) -> int:
    total = 0
    for part in walk_type(type_):
        if isinstance(part, ir.TensorType):
            total += 1 + (part.dtype not in PLAIN_DTYPES) + sum(map(_dim_size, part.shape))
        else:
            total += 1 if part == ir.UNIT else 3
    return total


def _dim_size(dim: ir.Dim) -> int:
    # Any plausible number counts for less than `?`, and `?` for less than a name.
    if isinstance(dim, int):
        return abs(dim - 1) + 1
    return 1 << 10 if isinstance(dim, ir.AnyDim) else 1 << 11


def _array_size(tensor: ir.Array) -> int:
    """Zeros are the plainest elements, then ones, then small whole numbers."""
    if not tensor.ndim and tensor.dtype.kind != "V":
        number: float = tensor.item()
        return 1 + (number != 0) + (number not in (0, 1)) + (not (abs(number) < 10 and number % 1 == 0))
    with np.errstate(all="ignore"):
        numbers = tensor.astype(np.float64)
        small = (np.abs(numbers) < 10) & (np.rint(numbers) == numbers)
    return int(tensor.size + np.sum(numbers != 0) + np.sum((numbers != 0) & (numbers != 1)) + np.sum(~small))
