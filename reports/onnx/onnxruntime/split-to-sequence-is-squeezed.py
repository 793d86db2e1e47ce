"""`SplitToSequence` with `keepdims=0` loses an axis although it has a `split`.

onnxruntime 1.32.0, onnx 1.24.0. Rule: none, it is the kernel.
Expected: shape (1, 1, 1).
Actual: (1, 1).
Likely cause: ONNX says that keepdims is then ignored, and the kernel reads it.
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
   opset_import: ["" : 16]
>
main () => (float[v5_0,v5_1,v5_2] v5) {
   [Constant_1] v1 = Constant <value: tensor = float[1,1,1] {0}> ()
   [Constant_2] v2 = Constant <value: tensor = int64 {1}> ()
   [SplitToSequence_3] v3 = SplitToSequence <keepdims: int = 0> (v1, v2)
   [Constant_4] v4 = Constant <value: tensor = int64 {-1}> ()
   [SequenceAt_5] v5 = SequenceAt (v3, v4)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {})
check(result[0], np.array([[[0.0]]], "float32"))
