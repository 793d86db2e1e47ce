"""A `Transpose` is pushed through a `Pad` that has `axes`, and the run fails.

onnxruntime 1.32.0, onnx 1.24.0. Rule: TransposeOptimizer.
Expected: no error, since the model is valid.
Actual: indices element out of data bounds, idx=3 must be within the inclusive range [-2,1].
Likely cause: the pads are permuted as if they covered every axis.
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
   ir_version: 9,
   opset_import: ["" : 20]
>
main (int32[1,2] in0) => (int32[5,2] v6)
   <int32[2,1] v1, int64[2] v2, int64[1] v3, int32[2,5] v4, int32[5,2] v5>
{
   v1 = Transpose <perm: ints = [1, 0]> (in0)
   v2 = Constant <value: tensor = int64[2] {1,3}> ()
   v3 = Constant <value: tensor = int64[1] {1}> ()
   v4 = Pad (v1, v2, "", v3)
   v5 = Transpose <perm: ints = [1, 0]> (v4)
   v6 = Identity (v5)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0, 0]], "int32")})
