"""`SplitToSequence` with `keepdims=0` fails if it has a `split`, where ONNX says that `keepdims` is ignored.

onnxruntime 1.32.0, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: Tensor size (2) != new size (1).
Likely cause: the kernel drops the axis whenever split is a scalar.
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
   opset_import: ["" : 14]
>
main (float[1,4] in0) => (float[1,2] v4, float[1,2] v6)
   <int64 v1, seq(float[1,2]) v2, int64 v3, int64 v5>
{
   [Constant_1] v1 = Constant <value: tensor = int64 {2}> ()
   [SplitToSequence_2] v2 = SplitToSequence <axis: int = -1, keepdims: int = 0> (in0, v1)
   [Constant_3] v3 = Constant <value: tensor = int64 {-2}> ()
   [SequenceAt_4] v4 = SequenceAt (v2, v3)
   [Constant_5] v5 = Constant <value: tensor = int64 {-1}> ()
   [SequenceAt_6] v6 = SequenceAt (v2, v5)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")
result = session.run(None, {"in0": np.array([[0.0, 0.0, 0.0, 0.0]], "float32")})
