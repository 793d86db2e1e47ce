"""A quantized `Where` kills the process if a zero point is an initializer that is also an input.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: the process died with SIGSEGV.
Likely cause: the zero point is not a constant, and the null pointer for it is used.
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
main (uint8 c3) => (uint8 v3)
   <uint8 c1 =  {0}, float c2 =  {0}, uint8 c3 =  {1}, bool c4 =  {0}, float c5 =  {0}, float c6 =  {0}, uint8 c7 =  {0}, float v1, float v2>
{
   v1 = DequantizeLinear (c1, c2, c3)
   v2 = Where (c4, v1, c5)
   v3 = QuantizeLinear (v2, c6, c7)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {})
