"""Two `Squeeze`s of the last axis are merged into one of other axes.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_consecutive_squeezes.
Expected: shape (1, 2).
Actual: shape (2, 1).
Likely cause: negative axes are merged as if they counted from the start.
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
   opset_import: ["" : 17]
>
main () => (int32[v2_0,v2_1] v2)
   <int32[1,2,1,1] c1 =  {0,0}, int64[1] c2 =  {-1}, int64[1] c3 =  {-1}>
{
   v1 = Squeeze (c1, c2)
   v2 = Squeeze (v1, c3)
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
check(result[0], np.array([[0, 0]], "int32"))
