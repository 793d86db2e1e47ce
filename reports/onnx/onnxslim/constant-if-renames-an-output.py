"""Inlining an `If` with a constant condition raises a KeyError.

onnxslim 0.1.99, onnx 1.24.0. Rule: constant_folding.
Expected: no error, since the model is valid.
Actual: KeyError: 'v1_subg_1_else_branch_3'.
Likely cause: an output that the branch uses is renamed with the branch's values.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 13]
>
main () => (int32 v1, int32 v3)
   <int32 c1 =  {0}, int32 c2 =  {0}, int32 c3 =  {0}, bool c4 =  {0}>
{
   [Sub_1] v1 = Sub (c1, c2)
   [If_2] v3 = If (c4) <then_branch: graph = then_branch_2 () => (int32 v2) {
      [Identity_3] v2 = Identity (c3)
   }, else_branch: graph = else_branch_3 () => (int32 v2) {
      [Identity_4] v2 = Identity (v1)
   }>
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
