"""Folding a `Size` both in a branch and outside it raises a ValueError.

onnxslim 0.1.99, onnx 1.24.0. Rule: constant_folding.
Expected: no error, since the model is valid.
Actual: ValueError: list.remove(x): x not in list.
Likely cause: a node is removed from the users of a constant that does not list it.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 13]
>
main (bool in0, int32 in1, int32 in2) => (int32 v8, int32 v9)
   <int32[1,1,1,1] c1 =  {0}, int64 v1, int32 v2>
{
   v1 = Size (c1)
   v2 = Cast <to: int = 6> (v1)
   v8, v9 = If (in0) <then_branch: graph = then_branch_3 () => (int32 v3, int32 v4) {
      v3 = Identity (in1)
      v4 = Identity (in2)
   }, else_branch: graph = else_branch_5 () => (int32 v7, int32 v6)
      <int64 v5>
{
      v5 = Size (c1)
      v6 = Cast <to: int = 6> (v5)
      v7 = Identity (v2)
   }>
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
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
