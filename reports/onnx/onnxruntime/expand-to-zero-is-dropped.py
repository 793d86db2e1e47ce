"""An `Expand` from a size of 1 to 0 is dropped.

onnxruntime 1.32.0, onnx 1.24.0. Rule: ExpandElimination.
Expected: shape (0, 1).
Actual: (1, 1).
Likely cause: a target size below 2 is taken to change nothing.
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
   ir_version: 12,
   opset_import: ["" : 24]
>
main () => (float[0,1] v8)
   <float[1,1] v1, int64[1] v2, int64[1] v3, int64[1] v4, float[1,1] v5, int64[2] v6, float[0,1] v7>
{
   v1 = Constant <value: tensor = float[1,1] {0}> ()
   v2 = Constant <value: tensor = int64[1] {0}> ()
   v3 = Constant <value: tensor = int64[1] {1}> ()
   v4 = Constant <value: tensor = int64[1] {-2}> ()
   v5 = Slice (v1, v2, v3, v4, v3)
   v6 = Constant <value: tensor = int64[2] {0,1}> ()
   v7 = Expand (v5, v6)
   v8 = Tanh (v7)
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
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {})
check(result[0], np.zeros((0, 1), "float32"))
