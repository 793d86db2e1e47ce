"""Merging equal constants leaves a branch with an undefined name.

onnxsim 0.8.1, onnx 1.24.0. Rule: eliminate_common_subexpression.
Expected: no error, since the model is valid.
Actual: RuntimeError: Nodes in a graph must be topologically sorted, however input '_v_8' of node:.
Likely cause: a use inside a subgraph is not renamed.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 12]
>
main (bool in0) => (int32 v8, int32 v7)
   <bool v3, int32 v4>
{
   [Constant_1] v3 = Constant <value: tensor = bool {0}> ()
   [If_2] v4 = If (v3) <then_branch: graph = then_branch_2 () => (int32 v1) {
      [Constant_3] v1 = Constant <value: tensor = int32 {0}> ()
   }, else_branch: graph = else_branch_3 () => (int32 v2) {
      [Constant_4] v2 = Constant <value: tensor = int32 {0}> ()
   }>
   [If_5] v7 = If (in0) <then_branch: graph = then_branch_5 () => (int32 v5) {
      [Constant_6] v5 = Constant <value: tensor = int32 {0}> ()
   }, else_branch: graph = else_branch_6 () => (int32 v6) {
      [Identity_7] v6 = Identity (v4)
   }>
   [Constant_8] v8 = Constant <value: tensor = int32 {0}> ()
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
