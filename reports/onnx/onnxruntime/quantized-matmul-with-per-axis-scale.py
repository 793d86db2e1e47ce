"""Operators with per-axis scales are fused into kernels that take only one scale.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: MatMulIntegerToFloat : input a zero point must be a scalar or 1D tensor of size 1. Per-Channel is not
supported yet.
Likely cause: the selectors do not look at the shape of the scale.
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
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (float[1,1] v4)
   <uint8[1,2] c1 =  {0,0}, float[2] c2 =  {0,0}, uint8[2] c3 =  {0,1}>
{
   v1 = DequantizeLinear (c1, c2, c3)
   v2 = Transpose <perm: ints = [1, 0]> (v1)
   v3 = MatMul (v1, v2)
   v4 = Identity (v3)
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
