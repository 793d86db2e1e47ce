"""A pool of no channels no longer loads in the blocked layout.

onnxruntime 1.32.0, onnx 1.24.0. Rule: NchwcTransformer.
Expected: no error, since the model is valid.
Actual: invalid channel count.
Likely cause: 0 passes for a multiple of the block size.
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
main () => (float[?,?,?,?] v1)
   <float[1,0,5,1] c1 =  {}>
{
   v1 = MaxPool <kernel_shape: ints = [3, 1], ceil_mode: int = 0, strides: ints = [1, 1], dilations: ints = [2, 2], pads: ints = [0, 0, 0, 0]> (c1)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {})
