"""Operators with per-axis scales are fused into kernels that take only one scale.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: Scale and Zero-point must be a scalar.
Likely cause: the selectors do not look at the shape of the scale.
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
   opset_import: ["" : 17]
>
main (uint8[1,1,1,1] in0) => (uint8[1,1,1,1] v6) {
   v1 = Constant <value: tensor = float[1] {0}> ()
   v2 = DequantizeLinear <axis: int = -1> (in0, v1)
   v3 = AveragePool <kernel_shape: ints = [1, 1], pads: ints = [0, 0, 0, 0]> (v2)
   v4 = Constant <value: tensor = float {1}> ()
   v5 = Constant <value: tensor = uint8 {0}> ()
   v6 = QuantizeLinear (v3, v4, v5)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[[[0]]]], "uint8")})
