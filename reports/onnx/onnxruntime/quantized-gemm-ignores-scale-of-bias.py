"""The fused QGemm does not use the scale of its bias.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: 1.0 at result[0, 0].
Actual: 0.0.
Likely cause: the scale is taken to be the product of the operands' scales, and is not checked.
"""

import os

import numpy as np
import onnx


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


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
   ir_version: 9,
   opset_import: ["" : 19]
>
main () => (float[1,1] v12)
   <uint8 c3 =  {0}, uint8 c6 =  {0}, int32 c9 =  {0}, uint8[1,1] v1, float v2, float[1,1] v3, uint8[1,1] v4, float v5, float[1,1] v6, int32 v9, float v10, float v11>
{
   [Constant_1] v1 = Constant <value: tensor = uint8[1,1] {0}> ()
   [Constant_2] v2 = Constant <value: tensor = float {0}> ()
   [DequantizeLinear_3] v3 = DequantizeLinear (v1, v2, c3)
   [Constant_4] v4 = Constant <value: tensor = uint8[1,1] {0}> ()
   [Constant_5] v5 = Constant <value: tensor = float {0}> ()
   [DequantizeLinear_6] v6 = DequantizeLinear (v4, v5, c6)
   [Constant_7] v9 = Constant <value: tensor = int32 {1}> ()
   [Constant_8] v10 = Constant <value: tensor = float {1}> ()
   [DequantizeLinear_9] v11 = DequantizeLinear (v9, v10, c9)
   [Gemm_10] v12 = Gemm <transB: int = 1> (v3, v6, v11)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {})
check(result[0], np.array([[1.0]], "float32"))
