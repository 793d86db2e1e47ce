"""A `Cast` of an integer to an unsigned type or to bool is folded as if it kept the number.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: -4294967292.
Actual: 4.
Likely cause: shape inference takes every cast for a copy.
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
   ir_version: 7,
   opset_import: ["" : 13]
>
main (int32[1,1,s1] in0) => (int64 v6)
   <int64 c1 =  {-4}, int64 c2 =  {-3}>
{
   [Shape_1] v1 = Shape (in0)
   [Mul_2] v2 = Mul (v1, c1)
   [Cast_3] v3 = Cast <to: int = 12> (v2)
   [Cast_4] v4 = Cast <to: int = 7> (v3)
   [Gather_5] v5 = Gather (v4, c2)
   [Neg_6] v6 = Neg (v5)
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


result = run({"in0": np.array([[[0]]], "int32")})
check(result[0], np.array(-4294967292, "int64"))
