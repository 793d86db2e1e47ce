"""At opset 10, a `Slice` along a named size is dropped.

onnxscript 0.7.2, onnx 1.24.0. Rule: _identity_to_itself.
Expected: shape (1, 0).
Actual: (1, 1).
Likely cause: ONNX's shape inference gives the result that name too, and the rule drops a Slice that keeps its
shape.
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
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 5,
   opset_import: ["" : 10]
>
main (float[1,d0] in0) => (float[1,?] v1)
   <int64[1] c1 =  {1}, int64[1] c2 =  {3}, int64[1] c3 =  {1}, int64[1] c4 =  {1}>
{
   v1 = Slice (in0, c1, c2, c3, c4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([[0.0]], "float32")})
check(result[0], np.zeros((1, 0), "float32"))
