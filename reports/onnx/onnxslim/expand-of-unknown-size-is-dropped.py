"""An unknown size is taken to equal the one that it is broadcast to, although it may be 1.

onnxslim 0.1.99, onnx 1.24.0. Rule: dead_node_elimination.
Expected: the shape (1, 1, 1, 2).
Actual: the shape (1, 1, 1, 1).
Likely cause: shape inference takes the unknown size to equal the target.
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
main (float[1,1,u1,1] in0) => (float[1,1,1,2] v2)
   <int64[1] c1 =  {2}>
{
   [Transpose_1] v1 = Transpose <perm: ints = [0, 1, 3, 2]> (in0)
   [Expand_2] v2 = Expand (v1, c1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([[[[0.0]]]], "float32")})
check(result[0], np.array([[[[0.0, 0.0]]]], "float32"))
