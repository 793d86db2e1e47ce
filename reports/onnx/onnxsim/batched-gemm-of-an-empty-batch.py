"""A batched `MatMul` with a bias becomes a `Gemm` and a `Reshape` that takes a size of 0 for a copy.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_matmul_add_bias_into_gemm_batched.
Expected: a valid model.
Actual: the checker finds another shape.
Likely cause: the `Reshape` lacks `allowzero`.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (float[1,0,1] v5)
   <float[1,0,1] v1, float[1,1] v2, float[1,0,1] v3, float[1] v4>
{
   v1 = Constant <value: tensor = float[1,0,1] {}> ()
   v2 = Constant <value: tensor = float[1,1] {0}> ()
   v3 = MatMul (v1, v2)
   v4 = Constant <value: tensor = float[1] {1}> ()
   v5 = Add (v3, v4)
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
