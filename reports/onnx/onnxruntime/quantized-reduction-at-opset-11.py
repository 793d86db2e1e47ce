"""Dropping the quantization around a `ReduceMin` gives it bytes at opset 11, which does not allow them.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: the model loads.
Actual: INVALID_GRAPH.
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
   ir_version: 6,
   opset_import: ["" : 11]
>
main (uint8 in0) => (uint8 v3)
   <float c1 =  {1}, uint8 c2 =  {1}, uint8 c3 =  {1}>
{
   v1 = DequantizeLinear (in0, c1, c2)
   v2 = ReduceMin <keepdims: int = 0> (v1)
   v3 = QuantizeLinear (v2, c1, c3)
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
result = session.run(None, {"in0": np.array(0, "uint8")})
