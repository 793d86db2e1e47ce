"""Fusing a quantized `Where` gives two nodes one name.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: Fail: [ONNXRuntimeError] : 1 : FAIL : This is an invalid model. Error: two nodes with same node name
(Where_2).
Likely cause: not known. The names clash only where the model's nodes have names.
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
   opset_import: ["" : 16]
>
main () => (uint8 v3)
   <uint8 c1 =  {0}, float c2 =  {0}, uint8 c3 =  {1}, bool c4 =  {0}, float c5 =  {1}, float c6 =  {0}>
{
   [DequantizeLinear_1] v1 = DequantizeLinear (c1, c2, c3)
   [Where_2] v2 = Where (c4, v1, c5)
   [QuantizeLinear_3] v3 = QuantizeLinear (c6, v2)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_EXTENDED")
result = session.run(None, {})
