"""The `Size` of a reduction whose axes are computed is folded to 1.

onnxsim 0.8.1, onnx 1.24.0. Rule: constant_folding.
Expected: 2.
Actual: 1.
Likely cause: its own shape inference takes axes that it does not know for all of them.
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
   ir_version: 8,
   opset_import: ["" : 18]
>
main () => (int32 v5)
   <float[2,1] c1 =  {0,0}, int64[1] c3 =  {1}, int64[1] v1, float[] v2, int64 v3, int32 v4>
{
   v1 = ConstantOfShape <value: tensor = int64[1] {-1}> (c3)
   v2 = ReduceSum <keepdims: int = 1> (c1, v1)
   v3 = Size (v2)
   v4 = Cast <to: int = 6> (v3)
   v5 = Identity (v4)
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
