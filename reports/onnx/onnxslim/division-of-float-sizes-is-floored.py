"""A float `Div` of a size is folded as an integer division.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: 0.5.
Actual: 0.0.
Likely cause: shape inference divides all that it knows as sizes.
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
main (int32[s1,1] in0) => (float v5)
   <int64 c1 =  {-1}, float c2 =  {2}, float c3 =  {1}>
{
   [Shape_1] v1 = Shape (in0)
   [Cast_2] v2 = Cast <to: int = 1> (v1)
   [Gather_3] v3 = Gather (v2, c1)
   [Div_4] v4 = Div (v3, c2)
   [Mod_5] v5 = Mod <fmod: int = 1> (v4, c3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([[0]], "int32")})
check(result[0], np.array(0.5, "float32"))
