"""A `Gather` by a `Range` that counts down to -1 becomes a `Slice` that gives nothing.

onnxruntime 1.32.0, onnx 1.24.0. Rule: GatherToSliceFusion.
Expected: one element.
Actual: none.
Likely cause: `Slice` reads the range's limit of -1 as the last place.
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
   ir_version: 14,
   opset_import: ["" : 28]
>
main (int32 in0) => (float[?] v3)
   <int32 c1 =  {-1}, float c2 =  {0}, int64[1] c3 =  {-1}>
{
   [Range_1] v1 = Range (in0, c1, c1)
   [Reshape_2] v2 = Reshape (c2, c3)
   [Gather_3] v3 = Gather (v2, v1)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_EXTENDED")
result = session.run(None, {"in0": np.array(0, "int32")})
check(result[0], np.array([0.0], "float32"))
