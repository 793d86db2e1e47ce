"""Operators with per-axis scales are fused into kernels that take only one scale.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: QlinearBuildLookupTable : input Y_scale must be a scalar or 1D tensor of size 1.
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
   opset_import: ["" : 18]
>
main () => (uint8[2] v3)
   <uint8[2] c1 =  {0,0}, float c2 =  {0}, uint8 c3 =  {1}, bool c4 =  {0}, float c5 =  {0}, float[2] c6 =  {1,1}, uint8[2] c7 =  {0,0}>
{
   v1 = DequantizeLinear (c1, c2, c3)
   v2 = Where (c4, c5, v1)
   v3 = QuantizeLinear <axis: int = -1> (v2, c6, c7)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {})
