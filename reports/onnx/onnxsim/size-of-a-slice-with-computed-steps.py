"""The size of a `Slice` whose steps are computed is folded to 0.

onnxsim 0.8.1, onnx 1.24.0. Rule: constant_folding.
Expected: 1.
Actual: 0.
Likely cause: its own shape inference takes steps that it does not know for 1.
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
   ir_version: 9,
   opset_import: ["" : 20]
>
main () => (int32 v6)
   <int64[1] c2 =  {5}, int64[1] c3 =  {-2}, int64[1] c4 =  {-1}, int64[1] c6 =  {1}>
{
   v1 = Constant <value: tensor = int32[2] {0,0}> ()
   v2 = ConstantOfShape <value: tensor = int64[1] {-3}> (c6)
   v3 = Slice (v1, c2, c3, c4, v2)
   v4 = Shape (v3)
   v5 = ReduceProd <keepdims: int = 0> (v4)
   v6 = Cast <to: int = 6> (v5)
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
check(result[0], np.array(1, "int32"))
