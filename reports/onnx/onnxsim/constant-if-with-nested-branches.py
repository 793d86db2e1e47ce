"""Inlining an `If` with a constant condition leaves a nested branch with an undefined name.

onnxsim 0.8.1, onnx 1.24.0. Rule: eliminate_if_with_const_cond.
Expected: no error, since the model is valid.
Actual: RuntimeError: Nodes in a graph must be topologically sorted, however input 'v4' of node:.
Likely cause: the branch's values are renamed, but not their uses in its own subgraphs.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 6,
   opset_import: ["" : 11]
>
main (bool in0) => (int32 v9)
   <bool v8>
{
   [Constant_1] v8 = Constant <value: tensor = bool {0}> ()
   [If_2] v9 = If (v8) <then_branch: graph = then_branch_2 () => (int32 v1) {
      [Constant_3] v1 = Constant <value: tensor = int32 {0}> ()
   }, else_branch: graph = else_branch_3 () => (int32 v7)
      <int32 v2, int32 v3, int32 v4>
{
      [Constant_4] v2 = Constant <value: tensor = int32 {0}> ()
      [Constant_5] v3 = Constant <value: tensor = int32 {0}> ()
      [Sub_6] v4 = Sub (v2, v3)
      [If_7] v7 = If (in0) <then_branch: graph = then_branch_7 () => (int32 v5) {
         [Constant_8] v5 = Constant <value: tensor = int32 {0}> ()
      }, else_branch: graph = else_branch_8 () => (int32 v6) {
         [Identity_9] v6 = Identity (v4)
      }>
   }>
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
