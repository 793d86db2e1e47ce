"""At opset 10, two `Slice`s of a named size are given one buffer, and the run fails.

onnxruntime 1.32.0, onnx 1.24.0. With no optimizations.
Expected: a result.
Actual: "Shape mismatch attempting to re-use buffer".
Likely cause: ONNX's shape inference says that such a `Slice` keeps the size.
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
   ir_version: 5,
   opset_import: ["" : 10]
>
main (int32[s1] in0) => (int32[?] v4)
   <int64[1] c1 =  {0}, int64[1] c2 =  {1}, int64[1] c3 =  {4}>
{
   [Slice_1] v1 = Slice (in0, c1, c2, c1, c2)
   [Neg_2] v2 = Neg (v1)
   [Slice_3] v3 = Slice (in0, c3, c2, c1, c2)
   [Identity_4] v4 = Identity (v3)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {"in0": np.array([0], "int32")})
