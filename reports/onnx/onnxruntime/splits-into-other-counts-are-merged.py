"""A `Split` into two and a `Split` into three of one value are merged.

onnxruntime 1.32.0, onnx 1.24.0. Rule: CommonSubexpressionElimination.
Expected: shape (9,) at result.0.
Actual: (6,).
Likely cause: before opset 18 only the number of outputs tells them apart, and it is not compared.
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
main (int32[18] in0) => (int32[v3_0] v3, int32[v4_0] v4, int32[v5_0] v5, int32[v6_0] v6)
   <int32[9] v1, int32[9] v2>
{
   [Split_1] v1, v2 = Split <axis: int = -1> (in0)
   [Neg_2] v3 = Neg (v1)
   [Split_3] v4, v5, v6 = Split <axis: int = -1> (in0)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], "int32")})
check(result[0], np.array([0, 0, 0, 0, 0, 0, 0, 0, 0], "int32"))
check(result[1], np.array([0, 0, 0, 0, 0, 0], "int32"))
check(result[2], np.array([0, 0, 0, 0, 0, 0], "int32"))
check(result[3], np.array([0, 0, 0, 0, 0, 0], "int32"))
