"""Fusing `MatMulInteger` with a scale that stretches its result kills the process.

onnxruntime 1.32.0, onnx 1.24.0. Rule: MatMulIntegerToFloatFusion.
Expected: the result that it gives with no optimizations.
Actual: SIGSEGV.
Likely cause: the scales are not checked against the shape of the product.
"""

import os

import numpy as np
import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def load(model, level, save_to=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = save_to
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 16]
>
main (uint8[?,?] in0, float[?] in1) => (float[unk__3,unk__0] v8)
   <float c1 =  {0}, uint8[1,1] c2 =  {0}, uint8 c3 =  {0}, float[unk__0] v1, float[unk__1,unk__2] v2, float[unk__1,unk__2] v3, float[1,1] v4, float[1,1] v5, int32[unk__3,1] v6, float[unk__3,1] v7>
{
   [Mul_1] v1 = Mul (in1, c1)
   [Cast_2] v2 = Cast <to: int = 1> (in0)
   [Sub_3] v3 = Sub (v2, c1)
   [Cast_4] v4 = Cast <to: int = 1> (c2)
   [Sub_5] v5 = Sub (v4, c1)
   [MatMulInteger_6] v6 = MatMulInteger (in0, c2, c3, c3)
   [Cast_7] v7 = Cast <to: int = 1> (v6)
   [Mul_8] v8 = Mul (v1, v7)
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
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0]], "uint8"), "in1": np.array([0.0, 0.0], "float32")})
