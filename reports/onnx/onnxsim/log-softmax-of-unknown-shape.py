"""A fused value whose shape was unknown is declared a scalar.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_consecutive_log_softmax.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (0) vs (1).
Likely cause: an unknown shape is copied as an empty one.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main (float[1] in0) => (float[1] v10)
   <bool c1 =  {1}, float[1] c2 =  {0}, int64 c3 =  {9223372036854775807}, bool c4 =  {1}, float[] v6, float[] v7, float[] v8, float[] v9>
{
   v6 = Loop (c3, c4, in0) <body: graph = body_1 (int64 v1, bool v2, float[1] v3) => (bool v4, float[1] v5) {
      v4 = Identity (c1)
      v5 = Identity (c2)
   }>
   v7 = Softmax <axis: int = 0> (v6)
   v8 = Log (v7)
   v9 = Neg (v8)
   v10 = Identity (v9)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
