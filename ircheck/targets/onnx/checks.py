"""What any model has to pass, what an optimizer has to keep, and whether it really rewrote anything."""

import functools
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from onnx import helper, numpy_helper

from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.onnx.errors import fault_of
from ircheck.targets.onnx.exporting.schemas import schema_of
from ircheck.targets.onnx.importing import fed_inputs


def problem(model: onnx.ModelProto) -> Fault | None:
    try:
        onnx.checker.check_model(model, full_check=True)
        if model.functions:
            # The checker does not see whether a call suits its function.
            onnx.inliner.inline_local_functions(model)
    except (
        onnx.checker.ValidationError,
        onnx.shape_inference.InferenceError,
        RuntimeError,
        ValueError,
    ) as error:
        return fault_of(error, "ill-formed")
    return None


def guarded(rewrite: Callable[[Any], Any]) -> Callable[[onnx.ModelProto], onnx.ModelProto]:
    """Gives the function a copy, and holds the inputs and outputs of its result to the source's."""

    @functools.wraps(rewrite, updated=())
    def run(model: onnx.ModelProto) -> onnx.ModelProto:
        copy = onnx.ModelProto()
        copy.CopyFrom(model)
        made = rewrite(copy)
        if not isinstance(made, onnx.ModelProto):
            raise Fault(
                "ill-formed", "no model", f"the pass returned {type(made).__name__}, not a ModelProto"
            )
        _hold_ends(model.graph, made.graph)
        return made

    return run


def _hold_ends(before: onnx.GraphProto, after: onnx.GraphProto) -> None:
    """An unused input may be dropped. It is put back, so that arguments keep their places."""
    old, new = ({each.name: each for each in fed_inputs(graph)} for graph in (before, after))
    if [name for name in old if name in new] != list(new):
        raise Fault("ill-formed", "other inputs", f"the inputs were {list(old)}, and are now {list(new)}")
    was, now = ([each.name for each in graph.output] for graph in (before, after))
    if was != now:
        raise Fault("ill-formed", "other outputs", f"the outputs were {was}, and are now {now}")
    for kind, pairs in (
        ("input", [(old[name], new[name]) for name in new]),
        ("output", list(zip(before.output, after.output, strict=True))),
    ):
        for source, result in pairs:
            if not _fits(source.type.tensor_type, result.type.tensor_type, kind == "input"):
                was_, now_ = (helper.printable_type(each.type) for each in (source, result))
                raise Fault(
                    "ill-formed", f"an {kind} of another type", f"{source.name} was {was_}, and is now {now_}"
                )
    defined = {each.name for each in after.initializer} | {
        name for node in after.node for name in node.output
    }
    for at, name in enumerate(old):
        if name not in new:
            if name in defined:
                raise Fault("ill-formed", "other inputs", f"{name} is no longer an input")
            after.input.insert(at, old[name])


def _fits(old: onnx.TypeProto.Tensor, new: onnx.TypeProto.Tensor, is_input: bool) -> bool:
    """The sizes of an output may become known. An input has to take all that it took."""
    if old.elem_type != new.elem_type:
        return False
    if not (old.HasField("shape") and new.HasField("shape")):
        return True
    return len(old.shape.dim) == len(new.shape.dim) and all(
        a.dim_value == b.dim_value if a.HasField("dim_value") else not is_input
        for a, b in zip(old.shape.dim, new.shape.dim, strict=True)
        if b.HasField("dim_value") and b.dim_value >= 0
    )


def outline(model: onnx.ModelProto) -> Hashable:
    """What the outputs are computed from, and by how many nodes.

    It is blind to names, order, unused nodes, declared types, default attributes and the forms of constants.
    """
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    opset = max((each.version for each in model.opset_import if each.domain in ("", "ai.onnx")), default=1)
    return _graph_outline(model.graph, {}, opset, 0)


def _graph_outline(graph: onnx.GraphProto, outer: dict[str, int], opset: int, depth: int) -> Hashable:
    known = outer | {each.name: hash((depth, at)) for at, each in enumerate(graph.input)}
    known |= {each.name: _constant(numpy_helper.to_array(each)) for each in graph.initializer}
    for node in graph.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if node.op_type == "Constant" and attributes:
            value = next(iter(attributes.values()))
            known[node.output[0]] = _constant(
                numpy_helper.to_array(value) if "value" in attributes else value
            )
            continue
        schema, parts = schema_of(node.op_type, opset), []
        for name, value in sorted(attributes.items()):
            if isinstance(value, onnx.GraphProto):
                value = _graph_outline(value, known, opset, depth + 1)
            elif isinstance(value, onnx.TensorProto):
                value = _constant(numpy_helper.to_array(value))
            value = value.decode(errors="replace") if isinstance(value, bytes) else value
            if not schema or schema.attributes.get(name, (0, None))[1] != value:
                parts.append((name, repr(value)))
        inputs = [(at, known.get(name)) for at, name in enumerate(node.input) if name]
        whole = hash((node.domain, node.op_type, *inputs, *parts))
        known |= {name: hash((whole, at)) for at, name in enumerate(node.output)}
    return tuple([known.get(each.name) for each in graph.output]), _live_nodes(graph, set())


def _constant(value: Any) -> int:
    if not isinstance(value, np.ndarray):
        # A `Constant` that lists its numbers holds int64 or float32.
        value = np.asarray(value)
        value = value.astype(np.float32) if value.dtype == np.float64 else value
    return hash((value.dtype, value.shape, value.tobytes()))


def _live_nodes(graph: onnx.GraphProto, live: set[str]) -> int:
    live.update(each.name for each in graph.output)
    count = 0
    for node in reversed(graph.node):
        if node.op_type != "Constant" and not live.isdisjoint(node.output):
            live.update(filter(None, node.input))
            count += 1 + sum(_live_nodes(each.g, live) for each in node.attribute if each.HasField("g"))
    return count
