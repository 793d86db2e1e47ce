"""A `Split` into two and a `Split` into three of one value are merged.

onnxslim 0.1.99, onnx 1.24.0. Rule: subexpression_elimination.
Expected: the shape (6,).
Actual: the shape (9,).
Likely cause: before opset 18 only the number of outputs tells them apart, and it is not compared.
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
   ir_version: 7,
   opset_import: ["" : 14]
>
main (float[s18] in0) => (float[unk__0] v1, float[unk__1] v2, float[unk__2] v6)
   <float[unk__2] v3, float[unk__3] v4, float[unk__4] v5>
{
   v1, v2 = Split (in0)
   v3, v4, v5 = Split (in0)
   v6 = Neg (v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run(
    {
        "in0": np.array(
            [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
            "float32",
        )
    }
)
check(result[0], np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], "float32"))
check(result[1], np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], "float32"))
check(result[2], np.array([-0.0, -0.0, -0.0, -0.0, -0.0, -0.0], "float32"))
