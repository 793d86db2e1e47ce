"""Where variables and named dimensions get their values, and the run-time checks of shapes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ircheck.ir.dims import AnyDim, DimVar, substitute_dim
from ircheck.ir.nodes import ConstructorPattern, Function, Pattern, Var, Wildcard
from ircheck.ir.runs import Trap
from ircheck.ir.traverse import free_vars
from ircheck.ir.types import TensorType, TupleType, Type, substitute
from ircheck.ir.values import Data, Value


class Environment(dict[Any, Any]):
    """One call's variables, dimensions and types. Each is set once, so a closure can share all of it."""

    __slots__ = ("function", "name", "outer")

    function: Function
    name: str
    outer: "Environment | None"

    def __missing__(self, key: object) -> Any:
        if self.outer is None:
            raise KeyError(key)
        return self.outer[key]

    def get(self, key: object, default: Any = None, /) -> Any:
        """Looks outward too, so that this serves as the mapping that evaluates a dimension."""
        try:
            return self[key]
        except KeyError:
            return default

    def __bool__(self) -> bool:
        return True

    def types(self, written: Sequence[Type]) -> list[Type]:
        return [substitute(each, self) for each in written]

    def variables(self) -> dict[str, Value]:
        """Those that the function captured, and those that this call has bound so far."""
        captured = free_vars(self.function) if self.outer is not None else []
        return {var.name: self[var] for var in (*captured, *self) if isinstance(var, Var)}


def matches(pattern: Pattern, value: Value, env: Environment) -> bool:
    """Binds the pattern's variables on the way."""
    if isinstance(pattern, Var):
        env[pattern] = value
        return True
    if isinstance(pattern, Wildcard):
        return True
    if isinstance(pattern, ConstructorPattern):
        assert isinstance(value, Data)
        if value.constructor != pattern.constructor.name:
            return False
        value = value.fields
    return all(matches(*pair, env) for pair in zip(pattern.fields, _as_tuple(value), strict=True))


def check_shapes(
    values: Sequence[Value], types: Sequence[Type], binds: Sequence[DimVar], env: Environment
) -> None:
    """Gives each name in `binds` its size, then traps unless every tensor has its type's shape."""
    sizes = _sizes(values, types)
    for size, dim in reversed(sizes):
        if dim in binds:
            env[dim] = size
    for size, dim in sizes:
        if not isinstance(dim, AnyDim) and substitute_dim(dim, env) != size:
            raise Trap("shape-mismatch")


def _sizes(values: Sequence[Value], types: Sequence[Type]) -> list[tuple[int, Any]]:
    pairs: list[tuple[int, Any]] = []
    for value, type_ in zip(values, types, strict=True):
        if isinstance(type_, TensorType):
            assert isinstance(value, np.ndarray)
            pairs += zip(value.shape, type_.shape, strict=True)
        elif isinstance(type_, TupleType):
            pairs += _sizes(_as_tuple(value), type_.fields)
    return pairs


def _as_tuple(value: Value) -> tuple[Value, ...]:
    assert isinstance(value, tuple)
    return value
