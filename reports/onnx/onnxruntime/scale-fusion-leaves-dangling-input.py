"""A model with two scaled `MatMul`s no longer loads if one of them is scaled twice.

onnxruntime 1.32.0, onnx 1.24.0. Rule: MatMulScaleFusion.
Expected: no error, since the model is valid.
Actual: Invalid model. Node input 'v4' is not a graph input, initializer, or output of a previous node.
Likely cause: the two equal `Mul`s are merged, and fusing one `MatMul` removes the `Mul` that the other still
reads.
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
main (float[1,1] in0) => (float[1,1] v7, float[1,1] v8)
   <int64[0] c2 =  {}, float[1,1] c3 =  {0}>
{
   [ConstantOfShape_1] v1 = ConstantOfShape <value: tensor = float[1] {-1}> (c2)
   [Mul_2] v2 = Mul (in0, v1)
   [MatMul_3] v3 = MatMul (v2, c3)
   [Mul_4] v4 = Mul (in0, v1)
   [Mul_5] v5 = Mul (v4, v1)
   [MatMul_6] v6 = MatMul (v5, c3)
   [Identity_7] v7 = Identity (v3)
   [Identity_8] v8 = Identity (v6)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0.0]], "float32")})
