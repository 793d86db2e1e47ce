"""A size of the first part of an uneven `Split` with `num_outputs` is folded to one too few.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: [1, 4].
Actual: [1, 3].
Likely cause: its shape inference rounds the length of each part down.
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
   ir_version: 14,
   opset_import: ["" : 28]
>
main (bool[1,7] in0) => (int32[v5_0] v5) {
   v1, v2 = Split <axis: int = 1, num_outputs: int = 2> (in0)
   v3 = Shape (v1)
   v4 = Cast <to: int = 6> (v3)
   v5 = Identity (v4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([[False, False, False, False, False, False, False]], "bool")})
check(result[0], np.array([1, 4], "int32"))
