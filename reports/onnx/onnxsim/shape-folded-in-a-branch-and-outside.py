"""Folding a `Shape` both in a branch and outside it gives two constants one name.

onnxsim 0.8.1, onnx 1.24.0. Rule: eliminate_shape_op.
Expected: a valid model.
Actual: the checker finds another shape.
Likely cause: each graph counts its new names alone.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21]
>
main (int64[1,1] in0, bfloat16[1,1] in1, bool in2, bool[1] in3, int64 in4, bfloat16[1,1] in5) => (bool[1] v20, int64 v21, bfloat16[1,1] v22)
   <int32[1] v1, int64[1] v2, int64[1] v3, int64[1] v4, bool[unk__0] v5>
{
   v1 = Constant <value: tensor = int32[1] {0}> ()
   v2 = Shape (v1)
   v3 = Shape (v1)
   v4 = Shape (v3)
   v5 = ConstantOfShape <value: tensor = bool[1] {0}> (v4)
   v20, v21, v22 = If (in2) <then_branch: graph = then_branch_6 () => (bool[1] v6, int64 v7, bfloat16[1,1] v8) {
      v6 = Identity (in3)
      v7 = Identity (in4)
      v8 = Identity (in5)
   }, else_branch: graph = else_branch_9 () => (bool[1] v19, int64 v16, bfloat16[1,1] v18)
      <int64[1] v9, int64[1] v10, int64[1] v11, int64[1] v12, int64[1,1] v13, int64[2] v14, int64 v15, bfloat16[1,1] v17>
{
      v9 = Constant <value: tensor = int64[1] {-5}> ()
      v10 = Constant <value: tensor = int64[1] {6}> ()
      v11 = Constant <value: tensor = int64[1] {0}> ()
      v12 = Constant <value: tensor = int64[1] {2}> ()
      v13 = Slice (in0, v9, v10, v11, v12)
      v14 = Shape (v13)
      v15 = ReduceProd <keepdims: int = 0> (v14)
      v16 = Neg (v15)
      v17 = Constant <value: tensor = bfloat16[1,1] {0}> ()
      v18 = MatMul (v17, in1)
      v19 = Identity (v5)
   }>
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
