"""Merging two `Mul`s raises an assertion if a branch uses the result.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_consecutive_mul.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:1857: eraseOutput: Assertion `outputs_[i]->uses().empty()` failed.
Likely cause: a use inside a subgraph is not replaced.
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
main (bool in0, float in1) => (float v4)
   <float c1 =  {0}, float c2 =  {-1}, float v1, float v2>
{
   v1 = Mul (in1, c1)
   v2 = Mul (v1, c2)
   v4 = If (in0) <then_branch: graph = then_branch_3 () => (float v3)
      <float c3 =  {0}>
{
      v3 = Identity (c3)
   }, else_branch: graph = else_branch_4 () => (float v3) {
      v3 = Identity (v2)
   }>
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
