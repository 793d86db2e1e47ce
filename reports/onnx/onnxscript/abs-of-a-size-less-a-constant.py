"""An `Abs` of an open size plus a negative constant is dropped.

onnxscript 0.7.2, onnx 1.24.0. Rule: constant_folding.
Expected: [5].
Actual: [-5].
Likely cause: the sum is kept as a symbolic size, and sizes are taken never to be negative.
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
   ir_version: 7,
   opset_import: ["" : 14]
>
main (int64[u1] in0) => (int64[1] v5)
   <int64[1] v1, int64[1] v2, int64[1] v3, int64[1] v4>
{
   [Shape_1] v1 = Shape (in0)
   [Constant_2] v2 = Constant <value: tensor = int64[1] {6}> ()
   [Neg_3] v3 = Neg (v2)
   [Add_4] v4 = Add (v1, v3)
   [Abs_5] v5 = Abs (v4)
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
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({"in0": np.array([0], "int64")})
check(result[0], np.array([5], "int64"))
