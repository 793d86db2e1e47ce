"""A computed size becomes -1 beside a 0 in a `Reshape` with `allowzero`.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_concat_into_reshape.
Expected: [2, 0].
Actual: [0, 1].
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
   opset_import: ["" : 17]
>
main (float[u1,1,0] in0) => (int32[v6_0] v6)
   <int64[1] c1 =  {0}, int64[1] c2 =  {0}>
{
   [Shape_1] v1 = Shape (in0)
   [Gather_2] v2 = Gather (v1, c1)
   [Concat_3] v3 = Concat <axis: int = 0> (v2, c2)
   [Reshape_4] v4 = Reshape <allowzero: int = 1> (in0, v3)
   [Shape_5] v5 = Shape (v4)
   [Cast_6] v6 = Cast <to: int = 6> (v5)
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
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.zeros((2, 1, 0), "float32")})
check(result[0], np.array([2, 0], "int32"))
