"""A `Slice` of a `Shape` with `start` is folded to sizes counted from the first axis.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_slice_after_shape.
Expected: 1 at result[0].
Actual: 2.
Likely cause: the pass indexes the whole shape, and not the part that Shape gives.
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
   ir_version: 12,
   opset_import: ["" : 24]
>
main () => (int64[v8_0] v8)
   <int32[1,1,2,1] v1, int64[3] v3, int32[1] v4, int32[1] v5, int32[1] v6, int32[1] v7>
{
   v1 = Constant <value: tensor = int32[1,1,2,1] {0,0}> ()
   v3 = Shape <start: int = 1> (v1)
   v4 = Constant <value: tensor = int32[1] {-1}> ()
   v5 = Constant <value: tensor = int32[1] {1}> ()
   v6 = Constant <value: tensor = int32[1] {0}> ()
   v7 = Constant <value: tensor = int32[1] {-2}> ()
   v8 = Slice (v3, v4, v5, v6, v7)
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
check(result[0], np.array([1], "int64"))
