"""A `Where` of bfloat16 constants is folded to a whole number.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: -2.29688.
Actual: -2.
Likely cause: shape inference reads the constants as sizes.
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
   opset_import: ["" : 17]
>
main () => (bfloat16 v3)
   <int32 c1 =  {0}, int32 c2 =  {0}, bfloat16 c3 =  {16403}, bfloat16 c4 =  {0}, bool v1, bfloat16 v2>
{
   [Equal_1] v1 = Equal (c1, c2)
   [Where_2] v2 = Where (v1, c3, c4)
   [Neg_3] v3 = Neg (v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({})
check(result[0], np.array(-2.29688, "bfloat16"))
