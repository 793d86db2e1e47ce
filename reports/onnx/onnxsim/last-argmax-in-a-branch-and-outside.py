"""Rewriting `select_last_index` both in a branch and outside it gives a value two types.

onnxsim 0.8.1, onnx 1.24.0. Rule: rewrite_arg_reduce_select_last_index.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred elem type differs from existing elem type: (7) vs (1).
Likely cause: the new values in the two graphs get the same names.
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
main (bool in0) => (int32[1,1,1] v5, int32[1,1,1] v7)
   <float[1,1,1,1] c1 =  {0}, int32[1,1,1] c2 =  {0}, float[1,1,1,1] c3 =  {1}, int64[1,1,1] v6>
{
   [If_1] v5 = If (in0) <then_branch: graph = then_branch_1 () => (int32[1,1,1] v3)
      <float[1,1,1,1] v1, int64[1,1,1] v2>
{
      [Exp_2] v1 = Exp (c1)
      [ArgMax_3] v2 = ArgMax <axis: int = 2, keepdims: int = 0, select_last_index: int = 1> (v1)
      [Cast_4] v3 = Cast <to: int = 6> (v2)
   }, else_branch: graph = else_branch_4 () => (int32[1,1,1] v4) {
      [Identity_5] v4 = Identity (c2)
   }>
   [ArgMax_6] v6 = ArgMax <axis: int = 2, keepdims: int = 0, select_last_index: int = 1> (c3)
   [Cast_7] v7 = Cast <to: int = 6> (v6)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
