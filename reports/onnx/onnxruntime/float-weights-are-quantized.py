"""The float weights of a `Conv` between quantizations are quantized. Arguable: it is meant to be lossy.

onnxruntime 1.32.0, onnx 1.24.0. Rule: WeightBiasQuantization.
Expected: 172 at result[0, 1, 0, 0].
Actual: 173.
Likely cause: WeightBiasQuantization rounds them to 8 bits.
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
main () => (uint8[1,2,1,1] v4)
   <uint8[1,2,2,2] c1 =  {0,0,0,0,61,0,61,56}, int64[0] c3 =  {}, uint8 c4 =  {0}, float[2,1,2,2] c5 =  {0,0,0,0,-1.9834725,0,3.5,1.4193436}, uint8 c6 =  {0}>
{
   [ConstantOfShape_1] v1 = ConstantOfShape <value: tensor = float[1] {1}> (c3)
   [DequantizeLinear_2] v2 = DequantizeLinear (c1, v1, c4)
   [Conv_3] v3 = Conv <dilations: ints = [1, 1], auto_pad: string = "VALID", group: int = 2, kernel_shape: ints = [2, 2]> (v2, c5)
   [QuantizeLinear_4] v4 = QuantizeLinear (v3, v1, c6)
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
check(result[0], np.array([[[[0]], [[172]]]], "uint8"))
