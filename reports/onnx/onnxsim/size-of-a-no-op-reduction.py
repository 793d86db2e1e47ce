"""The `Size` of a reduction with `noop_with_empty_axes` and no axes is folded to 1.

onnxsim 0.8.1, onnx 1.24.0. Rule: constant_folding.
Expected: 2.
Actual: 1.
Likely cause: its own shape inference reads that attribute only if the axes are there.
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
   ir_version: 13,
   opset_import: ["" : 25]
>
main () => (int32 v4)
   <float[1,2] v1, float[1,2] v2, int64 v3>
{
   [Constant_1] v1 = Constant <value: tensor = float[1,2] {0,0}> ()
   [ReduceMin_2] v2 = ReduceMin <keepdims: int = 0, noop_with_empty_axes: int = 1> (v1)
   [Size_3] v3 = Size (v2)
   [Cast_4] v4 = Cast <to: int = 6> (v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({})
check(result[0], np.array(2, "int32"))
