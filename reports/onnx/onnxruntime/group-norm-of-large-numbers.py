"""`GroupNormalization` of 3000.6 and 2999 gives 0.8 for 1. Arguable: it follows ONNX's function body.

onnxruntime 1.32.0, onnx 1.24.0.
Expected: 0.9999922.
Actual: 0.80004483.
Likely cause: the variance is the mean of the squares less the square of the mean, which cancels.
"""

import os

import numpy as np
import onnx


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def load(model, level, save_to=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = save_to
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21]
>
main () => (float[1,1,2] v11)
   <int64[1] v1, float[1] v2, int64[1] v3, float[1] v4, float[1,1,2] v5, float[1,1,2] v6, int64[1] v7, float[2] v8, float[1,1,2] v9, float[2] v10>
{
   [Constant_1] v1 = Constant <value: tensor = int64[1] {1}> ()
   [ConstantOfShape_2] v2 = ConstantOfShape <value: tensor = float[1] {1}> (v1)
   [Constant_3] v3 = Constant <value: tensor = int64[1] {1}> ()
   [ConstantOfShape_4] v4 = ConstantOfShape (v3)
   [Constant_5] v5 = Constant <value: tensor = float[1,1,2] {3000.6,2999}> ()
   [GroupNormalization_6] v6 = GroupNormalization <num_groups: int = 1> (v5, v2, v4)
   [Constant_7] v7 = Constant <value: tensor = int64[1] {2}> ()
   [ConstantOfShape_8] v8 = ConstantOfShape <value: tensor = float[1] {1}> (v7)
   [Mul_9] v9 = Mul (v6, v8)
   [Constant_10] v10 = Constant <value: tensor = float[2] {0,0}> ()
   [Add_11] v11 = Add (v9, v10)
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
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {})
check(result[0], np.array([[[0.9999922, -0.9999922]]], "float32"), [[[0.00453, 0.00453]]])
