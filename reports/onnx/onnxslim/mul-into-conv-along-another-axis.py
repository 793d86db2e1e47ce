"""A scale along the width is folded into the channels of a convolution.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionConvMul.
Expected: 0.0 at result[0, 2, 0].
Actual: 4.0.
Likely cause: only the constant's length is compared, and not its axis.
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
   ir_version: 9,
   opset_import: ["" : 19]
>
main () => (double[1,3,3] v5)
   <double[1,3,3] v1, double[3,1,3] v2, double[1,3,3] v3, double[3] v4>
{
   v1 = Constant <value: tensor = double[1,3,3] {0,0,0,0,0,0,0,0,1}> ()
   v2 = Constant <value: tensor = double[3,1,3] {0,0,0,0,0,0,0,0,1}> ()
   v3 = Conv <strides: ints = [1], dilations: ints = [2], pads: ints = [2, 2], group: int = 3, kernel_shape: ints = [3]> (v1, v2)
   v4 = Constant <value: tensor = double[3] {0,0,4}> ()
   v5 = Mul (v3, v4)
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
check(result[0], np.array([[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]], "float64"))
