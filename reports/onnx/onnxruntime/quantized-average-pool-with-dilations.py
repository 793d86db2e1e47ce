"""A quantized `AveragePool` that has `dilations` no longer loads.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: InvalidGraph: [ONNXRuntimeError] : 10 : INVALID_GRAPH : This is an invalid model. In Node, ("",
QLinearAveragePool, "com.microsoft", -1) : ("in0": tensor(uint8),"c2": tensor(float),"init_optional_zero.
Likely cause: every attribute is copied to QLinearAveragePool, which lacks that one.
"""

import os

import numpy as np
import onnx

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
   ir_version: 11,
   opset_import: ["" : 23]
>
main (uint8[2,1,2,2] in0) => (uint8[2,1,1,1] v4)
   <float c2 =  {0}, float c3 =  {1}, float[2,1,2,2] v2, float[2,1,1,1] v3>
{
   v2 = DequantizeLinear (in0, c2)
   v3 = AveragePool <kernel_shape: ints = [2, 2], strides: ints = [1, 1], dilations: ints = [1, 1], auto_pad: string = "VALID"> (v2)
   v4 = QuantizeLinear (v3, c3)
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
session = load(model, "ORT_ENABLE_EXTENDED")
result = session.run(None, {"in0": np.array([[[[0, 0], [0, 0]]], [[[0, 0], [0, 0]]]], "uint8")})
