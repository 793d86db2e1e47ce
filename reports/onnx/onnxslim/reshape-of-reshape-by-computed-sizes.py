"""The first of two `Reshape`s is dropped although the second's computed shape copies its sizes with a 0.

onnxslim 0.1.99, onnx 1.24.0. Rule: EliminationReshape.
Expected: shape (1, 2).
Actual: ValueError: cannot reshape array of size 2 into shape (1,1).
Likely cause: the pattern looks for a 0 only in a constant shape.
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
   ir_version: 14,
   opset_import: ["" : 28]
>
main (int32[1,1,2] in0, int32[2] in1) => (int32[u1,u2] v3)
   <int64[2] c1 =  {1,2}, int32[1,2] v1, int64[2] v2>
{
   [Reshape_1] v1 = Reshape (in0, c1)
   [Cast_2] v2 = Cast <to: int = 7> (in1)
   [Reshape_3] v3 = Reshape (v1, v2)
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


result = run({"in0": np.array([[[0, 0]]], "int32"), "in1": np.array([0, 0], "int32")})
check(result[0], np.array([[0, 0]], "int32"))
