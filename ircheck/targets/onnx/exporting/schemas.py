"""What an operator of ONNX takes at an opset, read from ONNX's own schemas."""

import functools
from dataclasses import dataclass
from typing import Any

import onnx
from onnx import helper

from ircheck.targets.onnx.exporting.graph import ELEMENT_TYPE

_DTYPE_OF = {
    f"tensor({onnx.TensorProto.DataType.Name(code).lower()})": dtype for dtype, code in ELEMENT_TYPE.items()
}


@dataclass(frozen=True, slots=True)
class Schema:
    input_names: tuple[str, ...]
    # The type variable of each input and output. The last stands for any that follow it.
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # The dtypes of each type variable. One that stands for sequences has none.
    dtypes: dict[str, tuple[str, ...]]
    # The type and the default of each attribute.
    attributes: dict[str, tuple[int, Any]]


@functools.cache
def schema_of(op: str, opset: int) -> Schema | None:
    if not onnx.defs.has(op, opset):
        return None
    schema: Any = onnx.defs.get_schema(op, opset)
    dtypes = {
        each.type_str: tuple(sorted(_DTYPE_OF[name] for name in each.types if name in _DTYPE_OF))
        for each in (*schema.inputs, *schema.outputs)
    }
    return Schema(
        tuple([each.name for each in schema.inputs]),
        tuple([each.type_str for each in schema.inputs]),
        tuple([each.type_str for each in schema.outputs]),
        dtypes,
        {name: (int(each.type), _default(each.default_value)) for name, each in schema.attributes.items()},
    )


def _default(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute) if attribute.type else None
    return value.decode() if isinstance(value, bytes) else value
