"""A `Pad` of an empty tensor is fused into a pool, which refuses that tensor.

onnxruntime 1.32.0, onnx 1.24.0. Rule: Pad_Fusion.
Expected: no error, since the model is valid.
Actual: Invalid input shape. Only N can be zero. Got:{3,1,0,1}.
Likely cause: the rule does not know that the size may be 0.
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
   ir_version: 8,
   opset_import: ["" : 16]
>
main (float[?,1,?,1] in0) => (float[unk__0,1,unk__2,2] v2)
   <int64[8] c1 =  {0,0,1,1,0,0,1,1}, float[unk__0,1,unk__1,3] v1>
{
   [Pad_1] v1 = Pad <mode: string = "constant"> (in0, c1)
   [AveragePool_2] v2 = AveragePool <kernel_shape: ints = [2, 2], ceil_mode: int = 0, count_include_pad: int = 1, strides: ints = [1, 1]> (v1)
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
result = session.run(None, {"in0": np.zeros((3, 1, 0, 1), "float32")})
