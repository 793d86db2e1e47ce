"""The fused SimplifiedLayerNormalization refuses an empty axis.

onnxruntime 1.32.0, onnx 1.24.0. Rule: SimplifiedLayerNormFusion.
Expected: no error, since the model is valid.
Actual: Size of X.shape[axis:] must be at least 1, got 0.
Likely cause: the fusion does not look at the sizes.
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
   opset_import: ["" : 27]
>
main (float16[0] in0) => (float16[0,0] v9)
   <float16[0,0] c1 =  {}, int64[1] c2 =  {-1}, int64 c3 =  {2}, int64[1] c4 =  {-1}, float16 c5 =  {168}>
{
   v1 = ReduceMean (c1, c2)
   v2 = Sub (c1, v1)
   v3 = Pow (v2, c3)
   v4 = ReduceMean (v3, c4)
   v5 = Add (v4, c5)
   v6 = Sqrt (v5)
   v7 = Div (v2, v6)
   v8 = Mul (v7, in0)
   v9 = Add (v8, in0)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.zeros((0,), "float16")})
