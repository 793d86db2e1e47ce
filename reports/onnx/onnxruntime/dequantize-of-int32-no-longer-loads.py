"""A `DequantizeLinear` of int32 is propagated as a `QuantizeLinear`, which saturates to uint8 or does not
load.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQPropagationTransformer.
Expected: no error, since the model is valid.
Actual: InvalidGraph: [ONNXRuntimeError] : 10 : INVALID_GRAPH : This is an invalid model. Type Error: Type
'tensor(int32)' of input parameter (c2) of operator (QuantizeLinear) in node (v2_q) is invalid.
Likely cause: the transformers do not look at the dtype.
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
main (int32[1] in0) => (float[1] v2)
   <float c1 =  {0}, int32 c2 =  {0}, int32[1] c3 =  {0}, int32[1] c4 =  {2}, int32[1] c5 =  {-1}, float[1] v1>
{
   v1 = DequantizeLinear (in0, c1, c2)
   v2 = Slice (v1, c3, c4, c5)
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
result = session.run(None, {"in0": np.array([0], "int32")})
