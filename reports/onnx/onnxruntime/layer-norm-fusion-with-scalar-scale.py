"""Fusing a normalization with a scalar scale leaves a dangling input.

onnxruntime 1.32.0, onnx 1.24.0. Rule: LayerNormFusionL1.
Expected: no error, since the model is valid.
Actual: InvalidArgument: [ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Invalid model. Node input 'v9' is not a
graph input, initializer, or output of a previous node.
Likely cause: the scale is told from the data by its rank, so the removed quotient is taken for it.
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
main (float[1] in0) => (float[1] v12)
   <float v1, float[1] v2, float v3, float[1] v4, float v5, float v6, float v7, float v8, float[1] v9, float[1] v10, float[1] v11>
{
   [ReduceMean_1] v1 = ReduceMean <axes: ints = [-1], keepdims: int = 0> (in0)
   [Sub_2] v2 = Sub (in0, v1)
   [Constant_3] v3 = Constant <value: tensor = float {0}> ()
   [Pow_4] v4 = Pow (v2, v3)
   [ReduceMean_5] v5 = ReduceMean <axes: ints = [-1], keepdims: int = 0> (v4)
   [Constant_6] v6 = Constant <value: tensor = float {1}> ()
   [Add_7] v7 = Add (v5, v6)
   [Sqrt_8] v8 = Sqrt (v7)
   [Div_9] v9 = Div (v2, v8)
   [Mul_10] v10 = Mul (v9, v3)
   [Constant_11] v11 = Constant <value: tensor = float[1] {0}> ()
   [Add_12] v12 = Add (v11, v10)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_BASIC")
result = session.run(None, {"in0": np.array([0.0], "float32")})
