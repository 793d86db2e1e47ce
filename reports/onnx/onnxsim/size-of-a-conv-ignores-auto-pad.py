"""The `Size` of the result of a `Conv` with `auto_pad` is folded as if it had no padding.

onnxsim 0.8.1, onnx 1.24.0. Rule: constant_folding.
Expected: 9.
Actual: 1.
Likely cause: its own shape inference does not read auto_pad.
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
main (float[1,1,3,3] in0, float[1,1,3,3] in1) => (int32 v3) {
   v1 = Conv <auto_pad: string = "SAME_UPPER", kernel_shape: ints = [3, 3]> (in0, in1)
   v2 = Size (v1)
   v3 = Cast <to: int = 6> (v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run(
    {
        "in0": np.array([[[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]]], "float32"),
        "in1": np.array([[[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]]], "float32"),
    }
)
check(result[0], np.array(9, "int32"))
