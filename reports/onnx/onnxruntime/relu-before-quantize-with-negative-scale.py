"""A `Relu` before a `QuantizeLinear` with a negative scale is dropped.

onnxruntime 1.32.0, onnx 1.24.0. Rule: ReluQuantRewrite.
Expected: [0, 0, 0].
Actual: [0, 0, 2].
Likely cause: the rule looks at the zero point, and not at the sign of the scale.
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
   ir_version: 7,
   opset_import: ["" : 12]
>
main (float[3] in0) => (uint8[3] v5)
   <float[3] v1, float v2, uint8 v3, uint8[3] v4>
{
   v1 = Relu (in0)
   v2 = Constant <value: tensor = float {-2}> ()
   v3 = Constant <value: tensor = uint8 {0}> ()
   v4 = QuantizeLinear (v1, v2, v3)
   v5 = Identity (v4)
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
result = session.run(None, {"in0": np.array([0.0, 0.0, -4.0], "float32")})
check(result[0], np.array([0, 0, 0], "uint8"))
