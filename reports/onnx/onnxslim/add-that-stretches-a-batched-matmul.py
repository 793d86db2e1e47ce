"""An `Add` that stretches the result of a batched `MatMul` becomes the bias of a `Gemm`.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionGemm.
Expected: the shape (2, 2, 1).
Actual: the shape (2, 1, 1).
Likely cause: the bias is checked against the flattened result, and not the real one.
"""

import os

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 5,
   opset_import: ["" : 10]
>
main (float[2,1,2] in0) => (float[v4_0,v4_1,v4_2] v4) {
   v1 = Constant <value: tensor = float[2,1] {0,0}> ()
   v2 = MatMul (in0, v1)
   v3 = Constant <value: tensor = float[2,1] {0,0}> ()
   v4 = Add (v2, v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([[[0.0, 0.0]], [[0.0, 0.0]]], "float32")})
check(result[0], np.array([[[0.0], [0.0]], [[0.0], [0.0]]], "float32"))
