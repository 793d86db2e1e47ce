"""What any model has to pass, and what an optimizer has to keep."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import onnx
import onnx.inliner
from onnx import helper

from ircheck.ir.errors import InputError
from ircheck.targets.kit.interfaces import Fault
from ircheck.targets.onnx.errors import fault_of
from ircheck.targets.onnx.importing import fed_inputs
from ircheck.targets.onnx.nesting import within

_RUNTIMES_DOMAIN = "com.microsoft"
# ONNX Runtime declares these in the default domain, at every opset.
_RUNTIMES_OWN = ("LayerNormalization", "SimplifiedLayerNormalization")


def _for_the_checker(model: onnx.ModelProto) -> onnx.ModelProto:
    """A model that imports the runtime's domain is meant for it, and may use all that it declares."""
    versions = {each.domain: each.version for each in model.opset_import}
    if _RUNTIMES_DOMAIN not in versions:
        return model
    moved = copy.deepcopy(model)
    for node in within(moved.graph.node):
        if node.op_type in _RUNTIMES_OWN and not onnx.defs.has(node.op_type, versions.get("", 1)):
            node.domain = _RUNTIMES_DOMAIN
    return moved


def problem(model: onnx.ModelProto) -> Fault | None:
    try:
        onnx.checker.check_model(_for_the_checker(model), full_check=True)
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
        made = rewrite(copy.deepcopy(model))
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
            if not _fits(source.type.tensor_type, result.type.tensor_type):
                was_, now_ = (helper.printable_type(each.type) for each in (source, result))
                raise Fault(
                    "ill-formed", f"an {kind} of another type", f"{source.name} was {was_}, and is now {now_}"
                )
    defined = _defined_in(after)
    for at, name in enumerate(old):
        if name not in new:
            if name in defined:
                raise Fault("ill-formed", "other inputs", f"{name} is no longer an input")
            after.input.insert(at, old[name])


def lined_up(model: onnx.ModelProto, source: onnx.ModelProto) -> onnx.ModelProto:
    """Callers give inputs and take outputs by name. Only one that was renamed goes by its place."""
    model = copy.deepcopy(model)
    before, after = source.graph, model.graph
    stored = [each for each in after.input if each not in fed_inputs(after)]
    for kind, old, new, whole in (
        ("inputs", fed_inputs(before), fed_inputs(after), after.input),
        ("outputs", list(before.output), list(after.output), after.output),
    ):
        was, now = [each.name for each in old], {each.name: each for each in new}
        if now.keys() == set(was) or (
            kind == "inputs" and now.keys() < set(was) and _defined_in(after).isdisjoint(was)
        ):
            ordered = copy.deepcopy([now.get(each.name, each) for each in old] + stored * (kind == "inputs"))
            del whole[:]
            whole.extend(ordered)
        elif len(old) != len(new) or any(
            was.index(x.name) != at for at, x in enumerate(new) if x.name in was
        ):
            raise InputError(f"the {kind} {list(now)} cannot be matched with the source's, {was}")
    return model


def _defined_in(graph: onnx.GraphProto) -> set[str]:
    return {each.name for each in graph.initializer} | {name for node in graph.node for name in node.output}


def _fits(old: onnx.TypeProto.Tensor, new: onnx.TypeProto.Tensor) -> bool:
    """Sizes may become known. If an input no longer takes what it took, a run shows that."""
    if old.elem_type != new.elem_type:
        return False
    if not (old.HasField("shape") and new.HasField("shape")):
        return True
    return len(old.shape.dim) == len(new.shape.dim) and all(
        a.dim_value == b.dim_value
        for a, b in zip(old.shape.dim, new.shape.dim, strict=True)
        if a.HasField("dim_value") and b.HasField("dim_value") and b.dim_value >= 0
    )
