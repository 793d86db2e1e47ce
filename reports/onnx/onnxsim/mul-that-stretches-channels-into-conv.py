"""A `Mul` that stretches one channel to several is folded into the `Conv` after it.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_preceding_mul_into_conv.
Expected: the same result as before.
Actual: the new Conv fails when it runs, since its input has too few channels.
Likely cause: the pass does not check that the input has the channels already.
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
   ir_version: 7,
   opset_import: ["" : 12]
>
main (float[1,1,1,1] in0) => (float[1,1,1,1] v2)
   <float[2,1,1] c1 =  {0,0}, float[1,2,1,1] c2 =  {0,0}>
{
   v1 = Mul (in0, c1)
   v2 = Conv <dilations: ints = [1, 1], auto_pad: string = "VALID", group: int = 1, kernel_shape: ints = [1, 1]> (v1, c2)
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


result = run({"in0": np.array([[[[0.0]]]], "float32")})
check(result[0], np.array([[[[0.0]]]], "float32"))
