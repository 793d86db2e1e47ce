"""Fusing Gelu or QuickGelu loses an axis that one of its constants added.

onnxruntime 1.32.0, onnx 1.24.0. Rule: GeluFusionL1.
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
   ir_version: 9,
   opset_import: ["" : 20]
>
main (float in0) => (float[1] v5)
   <float c1 =  {0.5}, float[1] c2 =  {1.4142135}, float c3 =  {1}, float v1, float[1] v2, float[1] v3, float[1] v4>
{
   [Mul_1] v1 = Mul (in0, c1)
   [Div_2] v2 = Div (in0, c2)
   [Erf_3] v3 = Erf (v2)
   [Add_4] v4 = Add (c3, v3)
   [Mul_5] v5 = Mul (v1, v4)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array(0.0, "float32")})
check(result[0], np.array([0.0], "float32"))
