"""A `Pad` with zeros is folded into a `ConvInteger`, which pads with its zero point.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseConvIntegerPad.
Expected: 1.0 at result[0, 0, 0, 0].
Actual: 0.0.
Likely cause: the rule does not read the zero point.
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
   ir_version: 9,
   opset_import: ["" : 19]
>
main (uint8[1,1,1,1] in0) => (float[1,1,2,3] v12)
   <int64[8] v1, uint8[1,1,2,3] v2, uint8[1,1,1,1] v6, uint8 v9, uint8 v10, int32[1,1,2,3] v11>
{
   [Constant_1] v1 = Constant <value_ints: ints = [0, 0, 1, 1, 0, 0, 0, 1]> ()
   [Pad_2] v2 = Pad <mode: string = "constant"> (in0, v1)
   [Constant_3] v6 = Constant <value: tensor = uint8[1,1,1,1] {0}> ()
   [Constant_4] v9 = Constant <value: tensor = uint8 {1}> ()
   [Constant_5] v10 = Constant <value: tensor = uint8 {1}> ()
   [ConvInteger_6] v11 = ConvInteger <strides: ints = [1, 1], pads: ints = [0, 0, 0, 0], group: int = 1> (v2, v6, v9, v10)
   [Cast_7] v12 = Cast <to: int = 1> (v11)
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


result = run({"in0": np.array([[[[0]]]], "uint8")})
check(result[0], np.array([[[[1.0, 1.0, 1.0], [1.0, 1.0, 1.0]]]], "float32"))
