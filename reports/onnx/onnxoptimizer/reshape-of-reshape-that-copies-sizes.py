"""The first of two `Reshape`s is dropped although the second copies its sizes with a 0.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_consecutive_idempotent_ops.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 0: (1) vs (2).
Likely cause: Reshape is taken to be idempotent.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 9,
   opset_import: ["" : 19]
>
main () => (int32[2,1,1] v3)
   <int32[1,2] c1 =  {0,0}, int64[2] c2 =  {2,1}, int64[3] c3 =  {0,0,1}>
{
   v1 = Reshape (c1, c2)
   v2 = Reshape (v1, c3)
   v3 = Neg (v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
