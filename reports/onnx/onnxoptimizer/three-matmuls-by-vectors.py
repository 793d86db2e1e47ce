"""Three `MatMul`s of one value by vectors are merged into one by a longer vector.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_qkv.
Expected: a valid model with the same inputs and outputs.
Actual: Incompatible dimensions for matrix multiplication.
Likely cause: the weights are joined along their last axis, which for a vector is the summed one.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 13]
>
main (float[1,1] in0) => (float[1] v3, float[1] v6, float[1] v9) {
   [Neg_1] v1 = Neg (in0)
   [Constant_2] v2 = Constant <value: tensor = float[1] {0}> ()
   [MatMul_3] v3 = MatMul (v1, v2)
   [Neg_4] v4 = Neg (in0)
   [Constant_5] v5 = Constant <value: tensor = float[1] {0}> ()
   [MatMul_6] v6 = MatMul (v4, v5)
   [Neg_7] v7 = Neg (in0)
   [Constant_8] v8 = Constant <value: tensor = float[1] {0}> ()
   [MatMul_9] v9 = MatMul (v7, v8)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
