"""A quantized `AveragePool` with `ceil_mode` divides by the whole window where it overhangs the padding.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: 3 at result[0, 0, 0, 0].
Actual: 2.
Likely cause: QLinearAveragePool counts places past the padded input, which AveragePool does not.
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
   ir_version: 8,
   opset_import: ["" : 15]
>
main (uint8[1,1,3,7] in0) => (uint8[1,1,1,1] v3)
   <float c1 =  {1}, uint8 c2 =  {0}, float[1,1,3,7] v1, float[1,1,1,1] v2>
{
   v1 = DequantizeLinear (in0, c1, c2)
   v2 = AveragePool <kernel_shape: ints = [3, 8], ceil_mode: int = 1, count_include_pad: int = 1, strides: ints = [1, 2]> (v1)
   v3 = QuantizeLinear (v2, c1)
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
result = session.run(
    None,
    {"in0": np.array([[[[0, 0, 0, 0, 0, 0, 0], [0, 0, 0, 4, 5, 6, 7], [8, 9, 2, 3, 4, 5, 0]]]], "uint8")},
)
check(result[0], np.array([[[[3]]]], "uint8"))
