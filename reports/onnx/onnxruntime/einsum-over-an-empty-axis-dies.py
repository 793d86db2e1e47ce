"""An `Einsum` that sums over an empty axis dies of SIGFPE.

onnxruntime 1.32.0, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: the process died with SIGFPE.
Likely cause: the kernel divides by that size.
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
   ir_version: 7,
   opset_import: ["" : 13]
>
main (float[s1,2,0] in0) => (float[v1_0,v1_1,v1_2] v1) {
   [Einsum_1] v1 = Einsum <equation: string = "bij,bkj->bik"> (in0, in0)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {"in0": np.zeros((1, 2, 0), "float32")})
