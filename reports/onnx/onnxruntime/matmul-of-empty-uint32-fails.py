"""`MatMul` of uint32 over an empty axis fails.

onnxruntime 1.32.0, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: Tensor type mismatch. T !=N11onnxruntime17PrimitiveDataTypeIjEE.
Likely cause: the result is zeroed as int32.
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
   opset_import: ["" : 16]
>
main () => (uint32[1,1] v1)
   <uint32[1,0] c1 =  {}, uint32[0,1] c2 =  {}>
{
   v1 = MatMul (c1, c2)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {})
