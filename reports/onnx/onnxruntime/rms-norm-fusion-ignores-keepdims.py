"""A mean with `keepdims=0` is fused into a normalization, although it broadcasts along another axis.

onnxruntime 1.32.0, onnx 1.24.0. Rule: SimplifiedLayerNormFusion.
Expected: 4.0 at result[1, 0].
Actual: 1.3333334.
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
   ir_version: 7,
   opset_import: ["" : 14]
>
main (float[2,2] in0) => (float[2,2] v6)
   <float c1 =  {2}, float c2 =  {1}, float[1] c3 =  {1}>
{
   [Pow_1] v1 = Pow (in0, c1)
   [ReduceMean_2] v2 = ReduceMean <axes: ints = [1], keepdims: int = 0> (v1)
   [Add_3] v3 = Add (v2, c2)
   [Sqrt_4] v4 = Sqrt (v3)
   [Div_5] v5 = Div (in0, v4)
   [Mul_6] v6 = Mul (v5, c3)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0.0, 0.0], [4.0, 0.0]], "float32")})
check(result[0], np.array([[0.0, 0.0], [4.0, 0.0]], "float32"), [[5.66e-45, 5.66e-45], [3.37e-06, 5.66e-45]])
