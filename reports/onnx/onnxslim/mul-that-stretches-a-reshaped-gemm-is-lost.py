"""A `Mul` that stretches the result of `Reshape(Gemm)` is folded into the weights, and the result shrinks.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionGemmMul.
Expected: shape (2, 2, 2).
Actual: shape (2, 2, 1).
Likely cause: the pattern does not check the shape that the `Reshape` gives.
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
   ir_version: 10,
   opset_import: ["" : 21]
>
main (float[s2,2] in0) => (float[?,?,?] v4)
   <float[2,2] c1 =  {0,0,0,0}, int64[3] c2 =  {2,2,1}, float[2] c3 =  {0,0}>
{
   v1 = Gemm <transB: int = 1> (in0, c1)
   v2 = Reshape <allowzero: int = 1> (v1, c2)
   v3 = Mul (v2, c3)
   v4 = Identity (v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([[0.0, 0.0], [0.0, 0.0]], "float32")})
check(result[0], np.array([[[0.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, 0.0]]], "float32"))
