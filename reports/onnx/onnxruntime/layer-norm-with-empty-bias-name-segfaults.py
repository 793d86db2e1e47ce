"""A `LayerNormalization` whose bias is left out as `""` kills the process.

onnxruntime 1.32.0, onnx 1.24.0. Rule: SkipLayerNormFusion.
Expected: no error, since the model is valid.
Actual: the process died with SIGSEGV.
Likely cause: SkipLayerNormFusion reads the shape of the absent input.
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
   ir_version: 13,
   opset_import: ["" : 27]
>
main (float[1,1] in0) => (float[1,1] v2)
   <float[1] c2 =  {0}>
{
   v2 = LayerNormalization <epsilon: float = 0.5> (in0, c2, "")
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
result = session.run(None, {"in0": np.array([[0.0]], "float32")})
