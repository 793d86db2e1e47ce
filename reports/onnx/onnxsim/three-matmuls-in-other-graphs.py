"""Three `MatMul`s of one value raise an assertion if some of them are in branches.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_qkv.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:677: addInput: Assertion `graph_ == node->owningGraph()` failed.
Likely cause: the pass counts the uses in subgraphs too, and joins weights that belong to other graphs.
onnxoptimizer 0.4.2 fails in the same way.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 13,
   opset_import: ["" : 25]
>
main (bool in0) => (float[?,?] v4, float[?,?] v5)
   <float[1,1] c1 =  {1.57347}, float[1,1] c4 =  {0}>
{
   v1 = Transpose (c1)
   v4 = If (in0) <then_branch: graph = then_branch_2 () => (float[1,1] v2)
      <float[1,1] c2 =  {0}>
{
      v2 = MatMul (v1, c2)
   }, else_branch: graph = else_branch_3 () => (float[1,1] v3)
      <float[1,1] c3 =  {0}>
{
      v3 = MatMul (v1, c3)
   }>
   v5 = MatMul (v1, c4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
