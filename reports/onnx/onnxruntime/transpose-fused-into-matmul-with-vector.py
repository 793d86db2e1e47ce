"""`MatMul(Transpose(x), v)` gives other numbers when `v` is a vector.

onnxruntime 1.32.0, onnx 1.24.0. Rule: MatmulTransposeFusion.
Expected: 4.0 at result[0].
Actual: 0.0.
Likely cause: FusedMatMul does not apply transA when its second operand has rank 1.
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
   ir_version: 8,
   opset_import: ["" : 15]
>
main (float[2,2] in0) => (float[2] v2)
   <float[2] c1 =  {0,1}>
{
   v1 = Transpose (in0)
   v2 = MatMul (v1, c1)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0.0, 0.0], [4.0, 0.0]], "float32")})
check(result[0], np.array([4.0, 0.0], "float32"))
