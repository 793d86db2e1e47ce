"""Folding a `Mul` into a `Conv`, or fusing RMSNormalization, loses an axis that a constant added.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_mul_into_conv.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (4) vs (5).
Likely cause: a constant of one element is taken for a scalar.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (float[1,1,1,1,1] v5) {
   v1 = Constant <value: tensor = float[1,1,1,1] {-0}> ()
   v2 = Constant <value: tensor = float[1,1,1,1] {0}> ()
   v3 = Conv <auto_pad: string = "VALID", kernel_shape: ints = [1, 1]> (v1, v2)
   v4 = Constant <value: tensor = float[1,1,1,1,1] {0}> ()
   v5 = Mul (v3, v4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
