"""Fusing a normalization with a scalar scale leaves a dangling input.

onnxruntime 1.32.0, onnx 1.24.0. Rule: SimplifiedLayerNormFusion.
Expected: no error, since the model is valid.
Actual: InvalidArgument: [ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Invalid model. Node input 'v8' is not a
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
   ir_version: 13,
   opset_import: ["" : 25]
>
main (float[1] in0) => (float[1] v10)
   <float v1, float[1] v2, int64[1] v3, float v4, float v5, float v6, float v7, float[1] v8, float v9>
{
   [Constant_1] v1 = Constant <value: tensor = float {2}> ()
   [Pow_2] v2 = Pow (in0, v1)
   [Constant_3] v3 = Constant <value: tensor = int64[1] {-1}> ()
   [ReduceMean_4] v4 = ReduceMean <keepdims: int = 0> (v2, v3)
   [Constant_5] v5 = Constant <value: tensor = float {1}> ()
   [Add_6] v6 = Add (v4, v5)
   [Sqrt_7] v7 = Sqrt (v6)
   [Div_8] v8 = Div (in0, v7)
   [Constant_9] v9 = Constant <value: tensor = float {0}> ()
   [Mul_10] v10 = Mul (v8, v9)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([0.0], "float32")})
