"""The fused FastGelu refuses a scalar.

onnxruntime 1.32.0, onnx 1.24.0. Rule: FastGeluFusion.
Expected: no error, since the model is valid.
Actual: Input 0 is expected to have 1 or more dimensions, got 0.
Likely cause: the fusion does not look at the rank.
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
main (float in0) => (float v9)
   <float c1 =  {3}, float c2 =  {0.044715}, float c3 =  {0.7978846}, float c4 =  {1}, float c5 =  {0.5}, float c6 =  {-1}>
{
   [Pow_1] v1 = Pow (in0, c1)
   [Mul_2] v2 = Mul (c2, v1)
   [Add_3] v3 = Add (in0, v2)
   [Mul_4] v4 = Mul (c3, v3)
   [Tanh_5] v5 = Tanh (v4)
   [Add_6] v6 = Add (c4, v5)
   [Mul_7] v7 = Mul (c5, in0)
   [Mul_8] v8 = Mul (v6, v7)
   [Mul_9] v9 = Mul (v8, c6)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_EXTENDED")
result = session.run(None, {"in0": np.array(0.0, "float32")})
