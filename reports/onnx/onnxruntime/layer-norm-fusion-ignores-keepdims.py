"""A mean with `keepdims=0` is fused into a normalization, although it broadcasts along another axis.

onnxruntime 1.32.0, onnx 1.24.0. Rule: LayerNormFusionL1.
Expected: 0.7856245 at result[0, 0].
Actual: 1.999996.
Likely cause: the fusion does not read keepdims.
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
   ir_version: 10,
   opset_import: ["" : 21]
>
main (float[2,2] in0, float[2,2] in1) => (float[2,2] v9)
   <int64[1] c1 =  {1}, float c2 =  {1e-05}, float[2] c3 =  {3.5,-1.5}, float[2] c4 =  {-1.5,-1.5216439}, float[2] v1, float[2,2] v2, float[2,2] v3, float[2] v4, float[2] v5, float[2] v6, float[2,2] v7, float[2,2] v8>
{
   [ReduceMean_1] v1 = ReduceMean <keepdims: int = 0> (in0, c1)
   [Sub_2] v2 = Sub (in0, v1)
   [Pow_3] v3 = Pow (v2, in1)
   [ReduceMean_4] v4 = ReduceMean <keepdims: int = 0> (v3, c1)
   [Add_5] v5 = Add (v4, c2)
   [Sqrt_6] v6 = Sqrt (v5)
   [Div_7] v7 = Div (v2, v6)
   [Mul_8] v8 = Mul (v7, c3)
   [Add_9] v9 = Add (v8, c4)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(
    None,
    {
        "in0": np.array([[-1.4260126, -5.7392497], [-6.266577, 3.073331]], "float32"),
        "in1": np.array([[2.0, 2.0], [2.0, 2.0]], "float32"),
    },
)
check(
    result[0],
    np.array([[0.7856245, 0.109877706], [-4.344496, -3.3608468]], "float32"),
    [[1.1e-05, 6.78e-06], [1.44e-05, 6.98e-06]],
)
