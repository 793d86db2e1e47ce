"""A `DequantizeLinear` of int32 is propagated as a `QuantizeLinear`, which saturates to uint8 or does not
load.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQPropagationTransformer.
Expected: -7.0 at result[0, 1].
Actual: 0.0.
Likely cause: the transformers do not look at the dtype.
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
main (int32[2,2] in0) => (float[1,2] v5)
   <float v1, float[2,2] v2, float[2,2] v3, float[1,2] v4>
{
   v1 = Constant <value: tensor = float {1}> ()
   v2 = DequantizeLinear (in0, v1)
   v3 = Transpose <perm: ints = [1, 0]> (v2)
   v4 = Constant <value: tensor = float[1,2] {0,1}> ()
   v5 = MatMul (v4, v3)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0, 0], [0, -7]], "int32")})
check(result[0], np.array([[0.0, -7.0]], "float32"))
