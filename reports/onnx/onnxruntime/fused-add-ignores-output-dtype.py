"""A quantized `Add` or `Mul` no longer loads if its `QuantizeLinear` has `output_dtype` and no zero point.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: Fail: [ONNXRuntimeError] : 1 : FAIL : Type Error: Type parameter (T) of Optype (QLinearAdd) bound to
different types (tensor(int8) and tensor(uint8) in node (Add_3).
Likely cause: the absent zero point is filled in as uint8.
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
   ir_version: 13,
   opset_import: ["" : 26]
>
main () => (int8 v5)
   <int8 c1 =  {0}, float c2 =  {0}, float c3 =  {1}>
{
   [DequantizeLinear_1] v1 = DequantizeLinear (c1, c2, c1)
   [DequantizeLinear_2] v2 = DequantizeLinear (c1, c2, c1)
   [Add_3] v3 = Add (v1, v2)
   [QuantizeLinear_4] v4 = QuantizeLinear <output_dtype: int = 3> (v3, c3, "")
   [Identity_5] v5 = Identity (v4)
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
