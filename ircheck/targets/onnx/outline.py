"""Tells a real rewrite of a model from tidying."""

import math
from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper

from ircheck.ir.dtypes import Array
from ircheck.targets.onnx.exporting.schemas import schema_of
from ircheck.targets.onnx.nesting import subgraphs

# A constant, or the hash of all that a value is computed from.
_Known: TypeAlias = dict[str, Array | int]
_LARGEST_FILL = 1 << 16


def outline(model: onnx.ModelProto) -> Hashable:
    """What the outputs are computed from, and by how many nodes.

    It is blind to names, order, unused nodes, declared types, default attributes, local functions, copies
    into outputs, and the forms of constants.
    """
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    opset = max((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), default=1)
    return _graph_outline(model.graph, {}, opset, 0)


def _graph_outline(graph: onnx.GraphProto, outer: _Known, opset: int, depth: int) -> Hashable:
    known: _Known = outer | {each.name: hash((depth, at)) for at, each in enumerate(graph.input)}
    known |= {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    outputs, computed = [each.name for each in graph.output], set()
    for node in graph.node:
        attributes = {each.name: _attribute(each) for each in node.attribute}
        if (constant := _constant(node.op_type, [known.get(x) for x in node.input], attributes)) is not None:
            known[node.output[0]] = constant
        elif node.op_type == "Identity" and node.output[0] in outputs:
            known[node.output[0]] = known[node.input[0]]
        else:
            schema, parts = schema_of(node.op_type, opset), []
            for name, value in sorted(attributes.items()):
                if isinstance(value, onnx.GraphProto):
                    parts.append(hash((name, _graph_outline(value, known, opset, depth + 1))))
                elif isinstance(value, np.ndarray):
                    parts.append(hash((name, _hashed(value))))
                elif not schema or schema.attributes.get(name, (0, None))[1] != value:
                    parts.append(hash((name, repr(value))))
            inputs = [(at, _hashed(known[name])) for at, name in enumerate(node.input) if name]
            whole = hash((node.domain, node.op_type, *inputs, *parts))
            known |= {name: hash((whole, at)) for at, name in enumerate(node.output)}
            computed.add(node.output[0])
    return tuple([_hashed(known[each]) for each in outputs]), len(computed & _live(graph, set()))


def _attribute(attribute: onnx.AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value.decode(errors="replace") if isinstance(value, bytes) else value


@np.errstate(all="ignore")
def _constant(op: str, inputs: list[Any], attributes: dict[str, Any]) -> Array | None:
    """The value of a node that only spells a constant."""
    if not all(isinstance(each, np.ndarray) for each in inputs):
        return None
    if op == "Constant" and attributes:
        [(form, value)] = attributes.items()
        return np.asarray(value, np.float32 if "float" in form else None)
    if op == "Identity":
        return np.asarray(inputs[0])
    if op == "Cast" and inputs[0].dtype != object:
        return np.asarray(inputs[0]).astype(helper.tensor_dtype_to_np_dtype(attributes["to"]))
    if op == "Concat" and all(each.ndim == 1 and each.dtype == np.int64 for each in inputs):
        return np.concatenate(inputs)
    if op == "ConstantOfShape" and (inputs[0] >= 0).all() and math.prod(inputs[0].tolist()) <= _LARGEST_FILL:
        return np.full(inputs[0], attributes.get("value", np.zeros(1, np.float32)).ravel()[0])
    return None


def _hashed(value: Array | int) -> int:
    return value if isinstance(value, int) else hash((value.dtype, value.shape, value.tobytes()))


def _live(graph: onnx.GraphProto, live: set[str]) -> set[str]:
    live.update(each.name for each in graph.output)
    for node in reversed(graph.node):
        if not live.isdisjoint(node.output):
            live.update(filter(None, (*node.input, *node.output)))
            for inner in subgraphs(node):
                _live(inner, live)
    return live
