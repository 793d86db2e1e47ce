"""A size of the result of a `Conv` is folded with another axis's padding.

onnxsim 0.8.1, onnx 1.24.0. Rule: constant_folding.
Expected: -1.
Actual: -2.
Likely cause: its own shape inference reads `pads` as pairs, where ONNX lists all the beginnings first.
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
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 22]
>
main (float[?,?,1,1] in0) => (int32 v5)
   <float[1,1,1,1] c1 =  {0}, int64 c2 =  {3}>
{
   [Conv_1] v1 = Conv <pads: ints = [1, 0, 1, 0], kernel_shape: ints = [1, 1]> (in0, c1)
   [Shape_2] v2 = Shape (v1)
   [Cast_3] v3 = Cast <to: int = 6> (v2)
   [Gather_4] v4 = Gather (v3, c2)
   [Neg_5] v5 = Neg (v4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([[[[0.0]]]], "float32")})
check(result[0], np.array(-1, "int32"))
