"""A scale along the width is folded into the channels of a `ConvTranspose`.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionConvTransposeMul.
Expected: 0 at [1, 1, 1, 0].
Actual: 3.
Likely cause: the pattern compares the length of the scale with the channels, and not its axis.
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
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main (float[2,2,2,2] in0) => (float[2,2,2,2] v3)
   <float[2,2,1,1] c1 =  {0,0,0,1}, float[2] c2 =  {0,3}, float[2,2,2,2] v1, float[2,2,2,2] v2>
{
   [ConvTranspose_1] v1 = ConvTranspose <group: int = 1, dilations: ints = [1, 1], pads: ints = [0, 0, 0, 0]> (in0, c1)
   [Mul_2] v2 = Mul (v1, c2)
   [Identity_3] v3 = Identity (v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run(
    {
        "in0": np.array(
            [
                [[[0.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, 0.0]]],
                [[[0.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [1.0, 1.0]]],
            ],
            "float32",
        )
    }
)
check(
    result[0],
    np.array(
        [
            [[[0.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, 0.0]]],
            [[[0.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, 3.0]]],
        ],
        "float32",
    ),
)
