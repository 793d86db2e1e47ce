"""Folding raises at an index out of range in a branch that may never be taken. Arguable: the branch could not
run.

onnxscript 0.7.2, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: RuntimeError: Error during constant folding for node '' (::Gather).
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 14]
>
main (bool in0) => (int64[v4_0] v4) {
   v4 = If (in0) <then_branch: graph = then_branch_1 () => (int64[1] v1) {
      v1 = Constant <value: tensor = int64[1] {0}> ()
   }, else_branch: graph = else_branch_2 () => (int64[1] v3)
      <int64[1] v1, int32[1] v2>
{
      v1 = Constant <value_ints: ints = [0]> ()
      v2 = Constant <value: tensor = int32[1] {1}> ()
      v3 = Gather <axis: int = 0> (v1, v2)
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
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
