"""The float operand of a `MatMul` by quantized weights is rounded to 8 bits. Arguable: it is meant to be
lossy.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: -5.0 at result[0, 0].
Actual: -5.0078735.
Likely cause: MatMulNBits is fused with an accuracy_level of 4.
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
main () => (float[1,1] v6)
   <int8[2,1] v1, float v2, int8 v3, float[2,1] v4, float[1,2] v5>
{
   [Constant_1] v1 = Constant <value: tensor = int8[2,1] {0,0}> ()
   [Constant_2] v2 = Constant <value: tensor = float {1}> ()
   [Constant_3] v3 = Constant <value: tensor = int8 {1}> ()
   [DequantizeLinear_4] v4 = DequantizeLinear (v1, v2, v3)
   [Constant_5] v5 = Constant <value: tensor = float[1,2] {2,3}> ()
   [MatMul_6] v6 = MatMul (v5, v4)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_EXTENDED")
result = session.run(None, {})
check(result[0], np.array([[-5.0]], "float32"))
