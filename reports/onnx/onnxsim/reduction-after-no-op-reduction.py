"""A `ReduceSum` after one that does nothing sums over every axis.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_consecutive_reduce.
Expected: 1 at result[1].
Actual: 2.
Likely cause: noop_with_empty_axes is not read when two reductions are merged.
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
main () => (int32[2] v7)
   <int32[2,2] c1 =  {0,0,1,0}, int32[2,2] v1, int64[1] v2, int32[2] v3, uint32[2] v4, uint32[2] v5, uint32[2] v6>
{
   [ReduceSum_1] v1 = ReduceSum <noop_with_empty_axes: int = 1> (c1)
   [Constant_2] v2 = Constant <value: tensor = int64[1] {-2}> ()
   [ReduceSum_3] v3 = ReduceSum <keepdims: int = 0> (v1, v2)
   [Cast_4] v4 = Cast <to: int = 12> (v3)
   [Constant_5] v5 = Constant <value: tensor = uint32[2] {0,1}> ()
   [BitShift_6] v6 = BitShift <direction: string = "LEFT"> (v5, v4)
   [Cast_7] v7 = Cast <to: int = 6> (v6)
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
check(result[0], np.array([0, 1], "int32"))
