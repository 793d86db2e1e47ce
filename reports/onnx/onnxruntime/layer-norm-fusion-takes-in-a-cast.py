"""Fusing LayerNormalization drops a `Cast` from int32 before it, and the model no longer loads.

onnxruntime 1.32.0, onnx 1.24.0. Rule: LayerNormFusionL2.
Expected: no error, since the model is valid.
Actual: Type 'tensor(int32)' of input parameter (in0) of operator (LayerNormalization) is invalid.
Likely cause: a leading `Cast` is taken into the fusion whatever its source type.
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
main (int32[s1,s1] in0) => (float[?,?] v10)
   <float c1 =  {2}, float c2 =  {1e-05}, float[1] c3 =  {0}>
{
   v1 = Cast <to: int = 1> (in0)
   v2 = ReduceMean <axes: ints = [1]> (v1)
   v3 = Sub (v1, v2)
   v4 = Pow (v3, c1)
   v5 = ReduceMean <axes: ints = [1]> (v4)
   v6 = Add (v5, c2)
   v7 = Sqrt (v6)
   v8 = Div (v3, v7)
   v9 = Mul (v8, c3)
   v10 = Add (v9, c3)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0]], "int32")})
