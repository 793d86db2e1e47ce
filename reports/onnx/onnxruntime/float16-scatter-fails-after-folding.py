"""A float16 `ScatterND` with a reduction runs only with no optimizations.

onnxruntime 1.32.0, onnx 1.24.0. Rule: ConstantFolding.
Expected: no error, since the model is valid.
Actual: CPU execution provider: MLFloat16 data type is not supported with ScatterND opset 16 when reduction is
'add'.
Likely cause: once its indices are folded it is no longer run in float32, and the float16 kernel lacks
reductions.
"""

import os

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
   ir_version: 10,
   opset_import: ["" : 21]
>
main () => (float16[1] v3)
   <int64[1] c1 =  {0}, int64[1] c2 =  {1}, float16[1] c3 =  {0}>
{
   [Unsqueeze_1] v1 = Unsqueeze (c1, c2)
   [ScatterND_2] v2 = ScatterND <reduction: string = "add"> (c3, v1, c3)
   [Neg_3] v3 = Neg (v2)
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
result = session.run(None, {})
