"""The `Shape` of a fused reduction is folded to that of a scalar.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_shape_op.
Expected: [1].
Actual: [].
Likely cause: fuse_consecutive_reduce_unsqueeze copies an unknown shape as an empty one.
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
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 16]
>
main () => (int32[?] v4)
   <float[1] c1 =  {0}, int64[1] c2 =  {0}>
{
   [ReduceMax_1] v1 = ReduceMax <axes: ints = [0], keepdims: int = 0> (c1)
   [Unsqueeze_2] v2 = Unsqueeze (v1, c2)
   [Shape_3] v3 = Shape (v2)
   [Cast_4] v4 = Cast <to: int = 6> (v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({})
check(result[0], np.array([1], "int32"))
