"""`Relu(Clip(x))` with a negative upper bound gives that bound.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseSuccessiveReluClip.
Expected: 0.
Actual: -1.
Likely cause: only the lower bound is raised to 0, which crosses the bounds.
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
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main (bfloat16 in0) => (bfloat16 v3)
   <bfloat16 c1 =  {49280}, bfloat16 v1, bfloat16 v2>
{
   v1 = Constant <value: tensor = bfloat16 {49024}> ()
   v2 = Clip (in0, c1, v1)
   v3 = Relu (v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array(0.0, "bfloat16")})
check(result[0], np.array(0.0, "bfloat16"))
