"""Removing a `Loop` that never runs, or a `SequenceAt`, renames an input or an output.

onnxsim 0.8.1, onnx 1.24.0. Rule: eliminate_loop_with_const_trip_count.
Expected: a valid model with the same inputs and outputs.
Actual: the outputs were ['v7', 'v6'], and are now ['v6', 'v6'].
Likely cause: the initial value is renamed although it stands for another output.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 9,
   opset_import: ["" : 20]
>
main () => (int32 v7, int32 v6)
   <int64 c3 =  {9223372036854775807}, bool c4 =  {0}, int32 c5 =  {0}>
{
   [Loop_1] v6 = Loop (c3, c4, c5) <body: graph = body_1 (int64 v1, bool v2, int32 v3) => (bool v4, int32 v5)
      <bool c1 =  {0}, int32 c2 =  {0}>
{
      [Identity_2] v4 = Identity (c1)
      [Identity_3] v5 = Identity (c2)
   }>
   [Identity_4] v7 = Identity (c5)
}
""")


def store_as_bytes(graph):
    """As exporters do. The parser lists each tensor's numbers."""
    attributes = [each for node in graph.node for each in node.attribute]
    held = [each.t for each in attributes if each.HasField("t")]
    for tensor in [*getattr(graph, "initializer", ()), *held]:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    for each in attributes:
        if each.HasField("g"):
            store_as_bytes(each.g)


for graph in (model.graph, *model.functions):
    store_as_bytes(graph)
onnx.checker.check_model(model, full_check=True)


def ends(model):
    constants = {each.name for each in model.graph.initializer}
    return {each.name: each.type.tensor_type for each in model.graph.input if each.name not in constants}, {
        each.name: each.type.tensor_type for each in model.graph.output
    }


inputs, outputs = ends(model)
model = onnxsim.simplify(model, certify=False)[0]
new_inputs, new_outputs = ends(model)
assert list(new_outputs) == list(outputs), f"the outputs are now {list(new_outputs)}"
assert list(new_inputs) == [name for name in inputs if name in new_inputs], list(new_inputs)
for name, new in (new_inputs | new_outputs).items():
    old = (inputs | outputs)[name]
    assert (old.elem_type, len(old.shape.dim)) == (new.elem_type, len(new.shape.dim)), (name, old, new)
    for a, b in zip(old.shape.dim, new.shape.dim, strict=True):
        if a.HasField("dim_value") and b.HasField("dim_value"):
            assert a == b, (name, old, new)
onnx.checker.check_model(model, full_check=True)
