"""An `Add` of two zeros to a tensor of an open size is dropped, although that size may be 1.

onnxslim 0.1.99, onnx 1.24.0. Rule: dead_node_elimination.
Expected: [0, 0] for an input of one element.
Actual: [0], and the input is now declared to have two elements.
Likely cause: shape inference takes the open size to be 2.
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
   ir_version: 8,
   opset_import: ["" : 15]
>
main (int32[s1] in0) => (int32[?] v2)
   <int32[2] c1 =  {0,0}, int32[s1] v1>
{
   [Neg_1] v1 = Neg (in0)
   [Add_2] v2 = Add (v1, c1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([0], "int32")})
check(result[0], np.array([0, 0], "int32"))
