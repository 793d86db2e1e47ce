"""Inlining an `If` with a constant condition kills the process if the branch returns a constant.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_if_with_const_cond.
Expected: no error, since the model is valid.
Actual: the process died with SIGSEGV.
Likely cause: the constant has become an initializer, and the pass looks for the branch's result only among
the outputs of its nodes.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 6,
   opset_import: ["" : 11]
>
main () => (int32 v4) {
   [Constant_1] v3 = Constant <value: tensor = bool {0}> ()
   [If_2] v4 = If (v3) <then_branch: graph = then_branch_2 () => (int32 v1) {
      [Constant_3] v1 = Constant <value: tensor = int32 {0}> ()
   }, else_branch: graph = else_branch_3 () => (int32 v2) {
      [Constant_4] v2 = Constant <value: tensor = int32 {0}> ()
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
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
