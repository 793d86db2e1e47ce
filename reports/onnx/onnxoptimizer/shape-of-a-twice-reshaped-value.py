"""In a branch, the `Shape` of an outer value that is reshaped twice is folded to that of a scalar.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_shape_op.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 0: (0) vs (4).
Likely cause: eliminate_consecutive_idempotent_ops copies an unknown shape as an empty one.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21]
>
main (int32[in0_0,in0_1,in0_2,in0_3] in0, bool in1, int32[u1,u2,u3,u4] in2) => (int32[u13,u14,u15,u16] v8) {
   v8 = If (in1) <then_branch: graph = then_branch_1 () => (int32[u1,u2,u3,u4] v1) {
      v1 = Identity (in2)
   }, else_branch: graph = else_branch_2 () => (int32[unk__0,unk__1,unk__2,unk__3] v7)
      <int64[3] v2, int32[3,3,9] v3, int64[4] v4, int32[4] v5, int64[4] v6>
{
      v2 = Constant <value: tensor = int64[3] {3,3,9}> ()
      v3 = Reshape (in0, v2)
      v4 = Shape (in0)
      v5 = Cast <to: int = 6> (v4)
      v6 = Cast <to: int = 7> (v5)
      v7 = Reshape (v3, v6)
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
