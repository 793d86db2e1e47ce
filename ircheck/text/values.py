"""Values as JSON, and as short text for people. Nothing here recurses on a list's length."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ircheck.ir.dtypes import DTYPE_NAME, FLOATS, Array, dtype_of
from ircheck.ir.errors import InputError
from ircheck.ir.nodes import Constructor, Module
from ircheck.ir.types import TensorType
from ircheck.ir.values import Cell, Data, FunctionValue, Value
from ircheck.text.literals import format_element, format_tensor, make_tensor

_SPECIAL_FLOATS = {"nan": math.nan, "inf": math.inf, "-inf": -math.inf}
_SHOWN_ELEMENTS = 32
_SHOWN_PIECES = 120


def value_from_json(json_value: Any, module: Module) -> Value:
    """Raises InputError for anything but a tensor, a tuple or a value of one of the module's data types."""
    constructors = module.constructors()
    parents_first = []
    pending = [json_value]
    while pending:
        item = pending.pop()
        fields = _fields(item, constructors)
        parents_first.append((item, len(fields)))
        pending += fields
    values: list[Value] = []
    for item, count in reversed(parents_first):
        if "dtype" in item:
            values.append(_tensor_from_json(item))
        else:
            start = len(values) - count
            parts = tuple(values[start:])
            values[start:] = [Data(item["ctor"], parts) if "ctor" in item else parts]
    return values[0]


def _fields(item: Any, constructors: Mapping[str, Constructor]) -> list[Any]:
    keys = item.keys() if isinstance(item, dict) else None
    if keys == {"dtype", "shape", "data"} and isinstance(item["data"], list):
        return []
    if keys == {"tuple"} and isinstance(item["tuple"], list):
        return item["tuple"]
    if keys == {"ctor", "fields"} and isinstance(item["ctor"], str) and isinstance(item["fields"], list):
        name, given = item["ctor"], len(item["fields"])
        if name not in constructors:
            raise InputError(f"the module has no constructor {name}")
        if given != len(constructors[name].fields):
            raise InputError(f"{name} has {len(constructors[name].fields)} field(s), got {given}")
        return item["fields"]
    raise InputError(
        'a value must be {"dtype": NAME, "shape": [...], "data": [...]}, {"tuple": [...]} '
        'or {"ctor": NAME, "fields": [...]}'
    )


def _tensor_from_json(item: Mapping[str, Any]) -> Array:
    data = item["data"]
    if item["dtype"] in FLOATS:
        data = [_SPECIAL_FLOATS.get(each, each) if isinstance(each, str) else each for each in data]
    return make_tensor(data, item["shape"], item["dtype"])


def value_to_json(value: Value) -> Any:
    """A function or a reference gives `{"opaque": KIND}`, which cannot be read back."""
    whole: list[Any] = []
    pending = [(value, whole)]
    while pending:
        item, siblings = pending.pop()
        if isinstance(item, np.ndarray | np.generic):
            siblings.append(_tensor_to_json(np.asarray(item)))
        elif isinstance(item, tuple | Data):
            fields: list[Any] = []
            siblings.append(
                {"tuple": fields} if isinstance(item, tuple) else {"ctor": item.constructor, "fields": fields}
            )
            pending += [(each, fields) for each in reversed(item if isinstance(item, tuple) else item.fields)]
        else:
            siblings.append({"opaque": _opaque_kind(item)})
    return whole[0]


def _tensor_to_json(tensor: Array) -> dict[str, Any]:
    dtype, data = dtype_of(tensor), tensor.ravel().tolist()
    if dtype in FLOATS:
        data = [each if math.isfinite(each) else str(each) for each in data]
    return {"dtype": dtype, "shape": list(tensor.shape), "data": data}


def _opaque_kind(value: Value) -> str:
    if isinstance(value, FunctionValue):
        return "function"
    # A user's target may return anything.
    return "reference" if isinstance(value, Cell) else f"Python {type(value).__name__}"


def format_value(value: Value) -> str:
    """The value as a program would write it, cut short with `...` where it is long."""
    pieces: list[str] = []
    pending: list[Value | str] = [value]
    while pending and len(pieces) < _SHOWN_PIECES:
        item = pending.pop()
        if isinstance(item, str):
            pieces.append(item)
        elif isinstance(item, np.ndarray | np.generic):
            pieces.append(_format_tensor(np.asarray(item)))
        elif isinstance(item, Data) and not item.fields:
            pieces.append(item.constructor)
        elif isinstance(item, tuple | Data):
            name, fields = ("", item) if isinstance(item, tuple) else (item.constructor, item.fields)
            pieces.append(f"{name}(")
            pending.append(",)" if len(fields) == 1 and not name else ")")
            for index, field in reversed(list(enumerate(fields))):
                pending += [field, ", "] if index else [field]
        else:
            pieces.append(f"<{_opaque_kind(item)}>")
    return "".join(pieces) + "..." * bool(pending)


def _format_tensor(tensor: Array) -> str:
    if tensor.dtype not in DTYPE_NAME:
        return f"<array of {tensor.dtype}>"
    if tensor.size <= _SHOWN_ELEMENTS:
        return format_tensor(tensor)
    dtype = dtype_of(tensor)
    first = [format_element(each, dtype) for each in tensor.flat[: _SHOWN_ELEMENTS // 2].tolist()]
    return f"[{', '.join(first)}, ...]: {TensorType(tensor.shape, dtype)}"
