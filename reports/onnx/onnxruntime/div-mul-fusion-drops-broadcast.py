"""`(1 / x) * y` becomes `y / x`, which loses an axis that the 1 added.

onnxruntime 1.32.0, onnx 1.24.0. Rule: DivMulFusion.
Expected: shape (1,).
Actual: ().
Likely cause: a constant of the shape (1,) is taken for a scalar.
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
   ir_version: 7,
   opset_import: ["" : 13]
>
main () => (int32[1] v2)
   <int32[1] c1 =  {1}, int32 c2 =  {1}, int32 c3 =  {-1}, int32[1] v1>
{
   [Div_1] v1 = Div (c1, c2)
   [Mul_2] v2 = Mul (v1, c3)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {})
check(result[0], np.array([-1], "int32"))
