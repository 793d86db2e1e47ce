"""A node that leaves out an optional attribute raises an assertion.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_transpose_into_gemm.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:291: find: Assertion `!required || it != values_.end()` failed: required undefined
attribute 'perm'.
Likely cause: the pass reads it as a required one.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 13]
>
main () => (float[1,1] v2)
   <float[1,1] c1 =  {0}, float[1,1] v1>
{
   v1 = Transpose (c1)
   v2 = Gemm <transA: int = 1> (v1, c1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
