"""A `DequantizeLinear` of int32 is propagated as a `QuantizeLinear`, which saturates to uint8 or does not
load.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQPropagationTransformer.
Expected: no error, since the model is valid.
Actual: the process died with SIGABRT.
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
   ir_version: 12,
   opset_import: ["" : 24]
>
main (bool in0, int32 in1) => (float v5)
   <int64[0] c2 =  {}, float v1, float v2, float v3>
{
   v1 = Constant <value_float: float = 0> ()
   v2 = DequantizeLinear (in1, v1)
   v3 = Reshape (v2, c2)
   v5 = If (in0) <then_branch: graph = then_branch_4 () => (float v4) {
      v4 = Identity (v3)
   }, else_branch: graph = else_branch_5 () => (float v4) {
      v4 = Identity (v1)
   }>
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
result = session.run(None, {"in0": np.array(False, "bool"), "in1": np.array(0, "int32")})
