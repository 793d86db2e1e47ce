"""A model with a `Conv`, a `Sub` of zeros and two `Mul`s no longer loads.

onnxruntime 1.32.0, onnx 1.24.0. Rule: NoopElimination.
Expected: no error, since the model is valid.
Actual: InvalidArgument: [ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Invalid model. Node input 'v2' is not a
graph input, initializer, or output of a previous node.
Likely cause: not known. It loads with NoopElimination switched off.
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
main () => (float[1,1,1,1] v9, float[1] v10, float[1] v11)
   <float[1,1,1,1] c1 =  {0}, float[1,1,1,1] c2 =  {0}, float[1,1,1] c3 =  {0}, float[1,1,1] c4 =  {0}, float c5 =  {1e-05}, float c6 =  {1}, float[1,1,1] c7 =  {0}, float[1,1,1] c8 =  {0}, float[1] c9 =  {0}, float[1] c10 =  {0}>
{
   v1 = Conv <strides: ints = [1, 1], kernel_shape: ints = [1, 1]> (c1, c2)
   v2 = Sub (v1, c3)
   v3 = Add (c4, c5)
   v4 = Sqrt (v3)
   v5 = Div (c6, v4)
   v6 = Mul (v2, v5)
   v7 = Mul (v6, c7)
   v8 = Add (v7, c8)
   v9 = Identity (v8)
   v10 = Identity (c9)
   v11 = Identity (c10)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_BASIC")
result = session.run(None, {})
