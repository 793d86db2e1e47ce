"""Folding a `Pad` into a pool with `ceil_mode` loses windows.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_pad_into_pool.
Expected: the shape (1, 1, 2, 2).
Actual: the shape (1, 1, 1, 1).
Likely cause: a window that starts in the padding is dropped, and those places were data before.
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
   opset_import: ["" : 21]
>
main (float[1,1,1,1] in0) => (float[1,1,2,2] v2)
   <int64[8] c1 =  {0,0,1,1,0,0,1,1}, float c2 =  {0}>
{
   v1 = Pad <mode: string = "constant"> (in0, c1, c2)
   v2 = AveragePool <kernel_shape: ints = [2, 2], ceil_mode: int = 1, count_include_pad: int = 0, strides: ints = [2, 2], pads: ints = [0, 0, 0, 0]> (v1)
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
check(
    result[0],
    np.array([[[[0.0, 0.0], [0.0, 0.0]]]], "float32"),
    [[[[2.83e-45, 5.66e-45], [5.66e-45, 9.91e-45]]]],
)
