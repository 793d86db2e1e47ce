"""A `Pad` of a `Conv`'s weights is fused as if it padded the data.

onnxruntime 1.32.0, onnx 1.24.0. Rule: Pad_Fusion.
Expected: no error, since the model is valid.
Actual: InvalidArgument: [ONNXRuntimeError] : 2 : INVALID_ARGUMENT : Invalid model. Node input 'v1' is not a
graph input, initializer, or output of a previous node.
Likely cause: the rule does not look at which input the Pad feeds.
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
   ir_version: 12,
   opset_import: ["" : 24]
>
main () => (float[1,1,5,5] v2)
   <float[1,1,1,1] c1 =  {0}, int64[8] c2 =  {0,0,1,1,0,0,1,1}, float[1,1,3,3] v1>
{
   [Pad_1] v1 = Pad (c1, c2)
   [Conv_2] v2 = Conv <strides: ints = [1, 1], pads: ints = [3, 3, 3, 3]> (c1, v1)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {})
