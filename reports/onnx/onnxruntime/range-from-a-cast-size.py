"""A `Range` from a size that was cast to int32 does not load, even with no optimizations.

onnxruntime 1.32.0, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: [ShapeInferenceError] All inputs to 'Range' op must be of the same type.
Likely cause: the value of the size is handed on to shape inference as an int64.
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
   ir_version: 7,
   opset_import: ["" : 13]
>
main () => (int32[u1] v5)
   <float[1] c1 =  {0}, int64 c2 =  {0}, int32 c4 =  {-2}>
{
   [Shape_1] v1 = Shape (c1)
   [Cast_2] v2 = Cast <to: int = 6> (v1)
   [Gather_3] v3 = Gather (v2, c2)
   [Constant_4] v4 = Constant <value: tensor = int32 {0}> ()
   [Range_5] v5 = Range (v3, v4, c4)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {})
