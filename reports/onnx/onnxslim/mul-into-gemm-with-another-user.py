"""A `Mul` after `Reshape(Gemm)` is folded into the weights although the `Gemm` has another user.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionGemmMul.
Expected: -2.0 at result.1[3, 3].
Actual: -0.0.
Likely cause: only the users of the Reshape are counted.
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
   ir_version: 12,
   opset_import: ["" : 24]
>
main (float[4,4] in0) => (float[2,2,4] v3, float[4,4] v4)
   <float[4,4] c1 =  {0,0,0,0,0,0,0,0,0,0,0,0,0,0,1,1}, int64[3] c2 =  {2,2,4}, float c3 =  {0}, float[4,4] v1, float[2,2,4] v2>
{
   [Gemm_1] v1 = Gemm <transB: int = 1> (in0, c1)
   [Reshape_2] v2 = Reshape (v1, c2)
   [Mul_3] v3 = Mul (v2, c3)
   [Neg_4] v4 = Neg (v1)
}
""")


def store_as_bytes(graph):
    """As exporters do. The parser lists each tensor's numbers."""
    attributes = [each for node in graph.node for each in node.attribute]
    held = [each.t for each in attributes if each.HasField("t")]
    for tensor in [*getattr(graph, "initializer", ()), *held]:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    for each in attributes:
        if each.HasField("g"):
            store_as_bytes(each.g)


for graph in (model.graph, *model.functions):
    store_as_bytes(graph)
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
            [[0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 1.0, 1.0]],
            "float32",
        )
    }
)
check(
    result[0],
    np.array(
        [[[0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0]], [[0.0, 0.0, 0.0, 0.0], [0.0, 0.0, 0.0, 0.0]]],
        "float32",
    ),
)
check(
    result[1],
    np.array(
        [
            [-0.0, -0.0, -0.0, -0.0],
            [-0.0, -0.0, -0.0, -0.0],
            [-0.0, -0.0, -0.0, -0.0],
            [-0.0, -0.0, -0.0, -2.0],
        ],
        "float32",
    ),
)
