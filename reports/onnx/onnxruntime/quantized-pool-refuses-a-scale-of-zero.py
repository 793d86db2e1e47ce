"""The fused quantized `AveragePool` refuses a scale of 0.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: QLinearGlobalAveragePool parameter out of computation range!.
Likely cause: the kernel takes only a range of ratios between its scales.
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
main (uint8[s2,2,2,2] in0) => (uint8[s2,?,?,?] v3)
   <float c1 =  {0}, float c2 =  {1}, float[s2,2,2,2] v1, float[s2,2,1,1] v2>
{
   [DequantizeLinear_1] v1 = DequantizeLinear (in0, c1)
   [AveragePool_2] v2 = AveragePool <kernel_shape: ints = [2, 2], ceil_mode: int = 0, count_include_pad: int = 0, strides: ints = [1, 1]> (v1)
   [QuantizeLinear_3] v3 = QuantizeLinear (v2, c2)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(
    None,
    {"in0": np.array([[[[0, 0], [0, 0]], [[0, 0], [0, 0]]], [[[0, 0], [0, 0]], [[0, 0], [0, 0]]]], "uint8")},
)
