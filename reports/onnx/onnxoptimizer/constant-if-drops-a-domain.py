"""Inlining an `If` with a constant condition loses the domain of a node in it.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_if_with_const_cond.
Expected: a valid model with the same inputs and outputs.
Actual: No Op registered for f0 with domain_version of 12.
Likely cause: the copy of the node gets its kind and attributes, but not its domain.
"""

import os

import onnx
from onnx.inliner import inline_local_functions

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 12, "local" : 1]
>
main () => (int32 v4) {
   [Constant_2] v3 = Constant <value: tensor = bool {0}> ()
   [If_3] v4 = If (v3) <then_branch: graph = then_branch_3 () => (int32 v1) {
      [Constant_4] v1 = Constant <value: tensor = int32 {0}> ()
   }, else_branch: graph = else_branch_4 () => (int32 v2) {
      [f0_5] v2 = local.f0 ()
   }>
}
<
  domain: "local",
  opset_import: ["" : 12,"local" : 1]
>
f0 () => (v1)
{
   [Constant_1] v1 = Constant <value: tensor = int32 {0}> ()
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
# The checker does not see whether a call suits its function.
inline_local_functions(model)
