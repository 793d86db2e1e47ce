"""Whether values that come from Python have the types that a program expects."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ircheck.ir.dtypes import DTYPE_NAME
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Module
from ircheck.ir.types import DataType, FuncType, RefType, TensorType, TupleType, Type, TypeVar
from ircheck.ir.values import Cell, Data, FunctionValue, Value


def as_value(given: Any) -> Value:
    """NumPy's scalars become tensors of rank 0, and arrays row-major."""
    if isinstance(given, tuple):
        return tuple(map(as_value, given))
    value: Value = np.asarray(given, order="C") if isinstance(given, np.ndarray | np.generic) else given
    return value


def require_fit(values: Sequence[Value], types: Sequence[Type], module: Module, who: str) -> None:
    """Raises InputError. Named dimensions are left to the run, which traps on them."""
    if len(values) != len(types):
        raise InputError(f"{who} takes {len(types)} argument(s), got {len(values)}")
    constructors = module.constructors()
    for number, pair in enumerate(zip(values, types, strict=True), 1):
        pending: list[tuple[Value, Type]] = [pair]
        seen = set()
        while pending:
            value, wanted = pending.pop()
            if (id(value), wanted) in seen or isinstance(wanted, TypeVar):
                continue
            seen.add((id(value), wanted))
            if isinstance(value, Data) and isinstance(wanted, DataType):
                known = constructors.get(value.constructor)
                if known and known.owner == wanted.name and len(known.fields) == len(value.fields):
                    pending += zip(value.fields, known.field_types(wanted.args), strict=True)
                    continue
            elif isinstance(value, tuple) and isinstance(wanted, TupleType):
                if len(value) == len(wanted.fields):
                    pending += zip(value, wanted.fields, strict=True)
                    continue
            elif isinstance(value, Cell) and isinstance(wanted, RefType):
                pending.append((value.content, wanted.content))
                continue
            elif _is_leaf_of(value, wanted):
                continue
            place = f"value {number} for {who}" if len(values) > 1 else f"the value for {who}"
            raise InputError(f"{place} has {_describe(value)} where {wanted} is needed")


def _is_leaf_of(value: Value, wanted: Type) -> bool:
    if not (isinstance(value, np.ndarray) and isinstance(wanted, TensorType)):
        return isinstance(value, FunctionValue) and isinstance(wanted, FuncType)
    if DTYPE_NAME.get(value.dtype) != wanted.dtype or value.ndim != len(wanted.shape):
        return False
    return all(
        size == dim for size, dim in zip(value.shape, wanted.shape, strict=True) if isinstance(dim, int)
    )


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return str(TensorType(value.shape, str(value.dtype)))
    if isinstance(value, np.generic):
        return "a NumPy scalar, not an array of rank 0,"
    if isinstance(value, int | float | list):
        return f"a Python {type(value).__name__}, not a NumPy array,"
    if isinstance(value, Data):
        return f"{value.constructor} with {len(value.fields)} field(s)"
    return f"a tuple of {len(value)}" if isinstance(value, tuple) else f"a Python {type(value).__name__}"
