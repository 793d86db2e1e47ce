"""Three `MatMul`s of one input by constants raise an assertion.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_qkv.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:669: insertAfter: Assertion `!inGraphList() && n->inGraphList()` failed.
Likely cause: the new nodes are inserted after the input's producer, and a graph's input has none.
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
main (float[1,1,1] in0, bool in1) => (float[1,1,1] v5, float[1,1,1] v7)
   <float[1,1,1] v6>
{
   v5 = If (in1) <then_branch: graph = then_branch_1 () => (float[1,1,1] v2)
      <float[1,1,1] v1>
{
      v1 = Constant <value: tensor = float[1,1,1] {0}> ()
      v2 = MatMul (in0, v1)
   }, else_branch: graph = else_branch_3 () => (float[1,1,1] v4)
      <float[1,1,1] v3>
{
      v3 = Constant <value: tensor = float[1,1,1] {0}> ()
      v4 = MatMul (in0, v3)
   }>
   v6 = Constant <value: tensor = float[1,1,1] {0}> ()
   v7 = MatMul (in0, v6)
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
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
