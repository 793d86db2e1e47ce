"""Three `MatMul`s of one value by vectors are merged into one by a longer vector.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_qkv.
Expected: the same result as before.
Actual: the new MatMul fails when it runs.
Likely cause: the weights are joined along their last axis, which for a vector is the summed one.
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
   ir_version: 9,
   opset_import: ["" : 20]
>
main (float[?,?] in0) => (float[unk__0] v3, float[unk__2] v6, float[unk__4] v9)
   <float[unk__0,unk__1] v1, float[1] v2, float[unk__2,unk__3] v4, float[1] v5, float[unk__4,unk__5] v7, float[1] v8>
{
   [Neg_1] v1 = Neg (in0)
   [Constant_2] v2 = Constant <value: tensor = float[1] {0}> ()
   [MatMul_3] v3 = MatMul (v1, v2)
   [Neg_4] v4 = Neg (in0)
   [Constant_5] v5 = Constant <value: tensor = float[1] {0}> ()
   [MatMul_6] v6 = MatMul (v4, v5)
   [Neg_7] v7 = Neg (in0)
   [Constant_8] v8 = Constant <value: tensor = float[1] {0}> ()
   [MatMul_9] v9 = MatMul (v7, v8)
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


result = run({"in0": np.array([[0.0]], "float32")})
check(result[0], np.array([0.0], "float32"))
check(result[1], np.array([0.0], "float32"))
check(result[2], np.array([0.0], "float32"))
