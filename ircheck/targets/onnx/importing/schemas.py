"""What ONNX says of an operator in one opset: its attributes, and the body that defines it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import onnx
from onnx import AttributeProto, defs, helper

from ircheck.ir.types import TensorType, Type
from ircheck.targets.interface import Unsupported
from ircheck.targets.onnx.importing.tensors import write_type

# A later version of an operator may mean something else.
OPSETS = range(7, 30)


@dataclass(frozen=True, slots=True)
class Schema:
    """`since` is the opset that gave the operator this meaning. ONNX declares no vendor's operator."""

    since: int = 1
    declared: defs.OpSchema | None = None
    attributes: frozenset[str] = frozenset()
    defaults: Mapping[str, Any] = field(default_factory=dict)


@functools.lru_cache(maxsize=4096)
def schema_of(domain: str, name: str, opset: int) -> Schema:
    if not defs.has(name, opset, domain):
        return Schema()
    declared = defs.get_schema(name, opset, domain)
    if not domain and opset not in OPSETS:
        nearest = min(max(opset, OPSETS[0]), OPSETS[-1])
        if (
            not defs.has(name, nearest)
            or defs.get_schema(name, nearest).since_version != declared.since_version
        ):
            raise Unsupported(f"{name} of opset {opset}: it knows opsets {OPSETS[0]} to {OPSETS[-1]}")
    defaults = {key: attribute_value(each) for key, each in default_attributes(declared).items()}
    return Schema(declared.since_version, declared, frozenset(declared.attributes), defaults)


def default_attributes(declared: defs.OpSchema) -> dict[str, AttributeProto]:
    return {key: each.default_value for key, each in declared.attributes.items() if each.default_value.type}


def attribute_value(attribute: AttributeProto) -> Any:
    if attribute.type == AttributeProto.INT:
        return attribute.i
    if attribute.type == AttributeProto.STRING:
        return attribute.s.decode()
    if attribute.type == AttributeProto.STRINGS:
        return [each.decode() for each in attribute.strings]
    return helper.get_attribute_value(attribute)


def body_of(
    declared: Any, node: onnx.NodeProto, opset: int, types: Sequence[Type | None]
) -> onnx.FunctionProto | None:
    """The function that defines a node whose attributes are resolved, for inputs of these types."""

    def nearest(versions: list[int]) -> int:
        """A body names its own opsets, so one that is written for a later opset serves too."""
        return max([each for each in versions if each <= opset], default=min(versions))

    body = onnx.FunctionProto()
    if versions := declared.function_opset_versions:
        body.ParseFromString(declared.get_function_with_opset_version(nearest(versions)))
    elif versions := declared.context_dependent_function_opset_versions:
        written = [
            write_type(each).SerializeToString() if isinstance(each, TensorType) else b"" for each in types
        ]
        build = declared.get_context_dependent_function_with_opset_version
        body.ParseFromString(build(nearest(versions), node.SerializeToString(), written))
    return body if body.node else None
