"""Two quantizations in a row become one with a new scale. Arguable: it is meant to be lossy.

onnxruntime 1.32.0, onnx 1.24.0. Rule: DoubleQDQPairsRemover.
Expected: 1.0.
Actual: 0.99607843.
Likely cause: the merged pair covers the common range, with another step.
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
   ir_version: 6,
   opset_import: ["" : 11]
>
main () => (float v4)
   <float c1 =  {1}, float c2 =  {1}, int8 c3 =  {0}, int8 c4 =  {0}, float c5 =  {1}, int8 c6 =  {1}, int8 c7 =  {1}, int8 v1, float v2, int8 v3>
{
   v1 = QuantizeLinear (c1, c2, c3)
   v2 = DequantizeLinear (v1, c2, c4)
   v3 = QuantizeLinear (v2, c5, c6)
   v4 = DequantizeLinear (v3, c5, c7)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_EXTENDED")
result = session.run(None, {})
check(result[0], np.array(1.0, "float32"))
