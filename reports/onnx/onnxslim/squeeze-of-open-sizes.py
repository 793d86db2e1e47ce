"""A `Squeeze` with no axes is declared to keep its open sizes, although they may be 1. Arguable: its rank
cannot be known.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (3) vs (1).
Likely cause: its shape inference takes an open size not to be 1.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 12]
>
main (int32[s1,s2,s1,1] in0, bool in1) => (int32[?] v4) {
   [Squeeze_1] v1 = Squeeze (in0)
   [If_2] v4 = If (in1) <then_branch: graph = then_branch_2 () => (int32[2] v2)
      <int32[2] c1 =  {0,0}>
{
      [Identity_3] v2 = Identity (c1)
   }, else_branch: graph = else_branch_3 () => (int32[2] v3) {
      [Identity_4] v3 = Identity (v1)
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
