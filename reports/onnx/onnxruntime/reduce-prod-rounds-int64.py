"""`ReduceProd` of int64 loses the low bits of numbers above 2^53.

onnxruntime 1.32.0, onnx 1.24.0. With no optimizations.
Expected: 9007199254741005.
Actual: 9007199254741004.
Likely cause: the kernel multiplies in double precision.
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
main () => (int64 v1)
   <int64 c1 =  {9007199254741005}>
{
   [ReduceProd_1] v1 = ReduceProd <keepdims: int = 0> (c1, "")
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {})
check(result[0], np.array(9007199254741005, "int64"))
