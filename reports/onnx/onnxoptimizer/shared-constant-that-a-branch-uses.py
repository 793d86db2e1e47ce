"""Merging equal constants leaves a branch with an undefined name.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_duplicate_initializer.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Nodes in a graph must be topologically sorted, however input 'c8' of node:.
Likely cause: a use inside a subgraph is not renamed.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 12]
>
main () => (int32 v9)
   <int32[1] c3 =  {0}, bool c5 =  {0}, int32[1] c8 =  {0}, int32 v4, int32 v8>
{
   [If_1] v4 = If (c5) <then_branch: graph = then_branch_1 () => (int32 v1)
      <int32 c1 =  {0}>
{
      [Identity_2] v1 = Identity (c1)
   }, else_branch: graph = else_branch_2 () => (int32 v3)
      <float[1] c2 =  {0}, float[1] c4 =  {0}, float[1] v1, float v2>
{
      [ScatterElements_3] v1 = ScatterElements (c2, c3, c4)
      [ReduceSum_4] v2 = ReduceSum <keepdims: int = 0> (v1)
      [Cast_5] v3 = Cast <to: int = 6> (v2)
   }>
   [If_6] v8 = If (c5) <then_branch: graph = then_branch_6 () => (int32 v5)
      <int32 c6 =  {0}>
{
      [Identity_7] v5 = Identity (c6)
   }, else_branch: graph = else_branch_7 () => (int32 v7)
      <float[1] c7 =  {0}, float[1] c9 =  {0}, float[1] v5, float v6>
{
      [ScatterElements_8] v5 = ScatterElements (c7, c8, c9)
      [ReduceSum_9] v6 = ReduceSum <keepdims: int = 0> (v5)
      [Cast_10] v7 = Cast <to: int = 6> (v6)
   }>
   [Add_11] v9 = Add (v4, v8)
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
model = onnxoptimizer.optimize(model)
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
