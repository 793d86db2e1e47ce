"""A `Pow` with any exponent is taken for the square in LayerNormalization.

onnxruntime 1.32.0, onnx 1.24.0. Rule: LayerNormFusionL1.
Expected: -1.1213205 at result[0, 0].
Actual: -0.6641006.
Likely cause: the fusion does not read the exponent.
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
main (float[1,2] in0) => (float[1,2] v10)
   <int64[1] c1 =  {1}, float c2 =  {0}, int64[1] c3 =  {1}, float c4 =  {1}, float[1] c5 =  {2}, float[1] c6 =  {1}, float[1] v1, float[1,2] v2, float[1,2] v3, float[1] v4, float[1] v5, float[1] v6, float[1,2] v7, float[1,2] v8, float[1,2] v9>
{
   v1 = ReduceMean <keepdims: int = 0> (in0, c1)
   v2 = Sub (in0, v1)
   v3 = Pow (v2, c2)
   v4 = ReduceMean <keepdims: int = 0> (v3, c3)
   v5 = Add (v4, c4)
   v6 = Sqrt (v5)
   v7 = Div (v2, v6)
   v8 = Mul (v7, c5)
   v9 = Add (v8, c6)
   v10 = Identity (v9)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0.0, 3.0]], "float32")})
check(result[0], np.array([[-1.1213205, 3.1213205]], "float32"), [[4.33e-06, 5.54e-06]])
