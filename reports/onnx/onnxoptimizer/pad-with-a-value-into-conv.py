"""At opset 10, a `Pad` with a value other than 0 is folded into a `Conv`.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_pad_into_conv.
Expected: 1.0 at result[0, 0, 0, 0].
Actual: 0.0.
Likely cause: a value that is an attribute is not refused.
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
   ir_version: 5,
   opset_import: ["" : 10]
>
main () => (float[v2_0,v2_1,v2_2,v2_3] v2)
   <float[1,1,1,1] c1 =  {0}, float[1,1,1,1] c2 =  {1}>
{
   v1 = Pad <pads: ints = [0, 0, 1, 1, 0, 0, 1, 1], value: float = 1> (c1)
   v2 = Conv <strides: ints = [1, 1], dilations: ints = [1, 1], kernel_shape: ints = [1, 1]> (v1, c2)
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
check(result[0], np.array([[[[1.0, 1.0, 1.0], [1.0, 0.0, 1.0], [1.0, 1.0, 1.0]]]], "float32"))
