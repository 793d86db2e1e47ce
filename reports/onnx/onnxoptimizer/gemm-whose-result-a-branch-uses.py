"""Fusing `MatMul` and `Add` raises an assertion if a branch uses the result.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_matmul_add_bias_into_gemm.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:1351: eraseOutput: Assertion `outputs_[i]->uses().empty()` failed.
Likely cause: a use inside a subgraph is not replaced.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main (bool in0) => (float[1,1] v5)
   <float[1,1] c1 =  {0}, float[1,1] c2 =  {0}, float[1] c3 =  {0}, float[1,1] v1, float[1,1] v2>
{
   [MatMul_1] v1 = MatMul (c1, c2)
   [Add_2] v2 = Add (v1, c3)
   [If_3] v5 = If (in0) <then_branch: graph = then_branch_3 () => (float[1,1] v3)
      <float[1,1] c4 =  {0}>
{
      [Identity_4] v3 = Identity (c4)
   }, else_branch: graph = else_branch_4 () => (float[1,1] v4) {
      [Identity_5] v4 = Identity (v2)
   }>
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
