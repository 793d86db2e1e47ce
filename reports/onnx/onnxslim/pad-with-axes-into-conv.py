"""A `Pad` whose `axes` are out of order is folded into a `Conv` along other axes.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionPadConv.
Expected: the 1 at result[0, 0, 2, 1].
Actual: at result[0, 0, 1, 2].
Likely cause: the pattern does not read the axes.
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
   ir_version: 10,
   opset_import: ["" : 21]
>
main (float[1,1,1,1] in0) => (float[1,1,3,3] v6)
   <float[1,1,1,1] c5 =  {1}>
{
   v1 = Constant <value: tensor = int64[8] {0,0,1,2,0,0,1,0}> ()
   v2 = Constant <value: tensor = float {0}> ()
   v3 = Cast <to: int = 1> (v2)
   v4 = Constant <value: tensor = int64[4] {0,1,3,2}> ()
   v5 = Pad (in0, v1, v3, v4)
   v6 = Conv <dilations: ints = [1, 1], kernel_shape: ints = [1, 1]> (v5, c5)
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


result = run({"in0": np.array([[[[1.0]]]], "float32")})
check(result[0], np.array([[[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 1.0, 0.0]]]], "float32"))
