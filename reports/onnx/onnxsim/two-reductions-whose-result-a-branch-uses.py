"""Merging two reductions raises an assertion if a branch uses the result.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_consecutive_reduce.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:1857: eraseOutput: Assertion `outputs_[i]->uses().empty()` failed.
Likely cause: a use inside a subgraph is not replaced.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main (float[?,1,1,2] in0, bool in1) => (float[?,?,?,?] v6) {
   v1 = Constant <value: tensor = int64[1] {-1}> ()
   v2 = ReduceSum <noop_with_empty_axes: int = 1> (in0, v1)
   v3 = ReduceSum (v2)
   v6 = If (in1) <then_branch: graph = then_branch_4 () => (float[1,1,1,1] v4) {
      v4 = Constant <value: tensor = float[1,1,1,1] {0}> ()
   }, else_branch: graph = else_branch_5 () => (float[1,1,1,1] v5) {
      v5 = Identity (v3)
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
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
