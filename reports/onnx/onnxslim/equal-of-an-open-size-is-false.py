"""`Equal` of an open size and a number is folded to false.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: 0.0 at result[0].
Actual: 1.0.
Likely cause: shape inference compares the symbol with the number.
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
   ir_version: 6,
   opset_import: ["" : 11]
>
main (float[s4] in0) => (float[?] v4)
   <int32 c1 =  {4}, float c2 =  {0}, float c3 =  {1}, int64[1] v1, int32[1] v2, bool[1] v3>
{
   v1 = Shape (in0)
   v2 = Cast <to: int = 6> (v1)
   v3 = Equal (c1, v2)
   v4 = Where (v3, c2, c3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([0.0, 0.0, 0.0, 0.0], "float32")})
check(result[0], np.array([0.0], "float32"))
