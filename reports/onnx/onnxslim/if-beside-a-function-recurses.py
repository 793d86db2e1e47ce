"""An `If` in a model with a local function recurses without end.

onnxslim 0.1.99, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: RecursionError: maximum recursion depth exceeded while calling a Python object.
Likely cause: not known.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21, "local" : 1]
>
main () => (int32 v6)
   <bool v5>
{
   v5 = Constant <value: tensor = bool {0}> ()
   v6 = If (v5) <then_branch: graph = then_branch_3 () => (int32 v3) {
      v3 = Constant <value: tensor = int32 {0}> ()
   }, else_branch: graph = else_branch_4 () => (int32 v4) {
      v4 = Constant <value: tensor = int32 {0}> ()
   }>
}
<
  domain: "local",
  opset_import: ["" : 21,"local" : 1]
>
f0 () => (v1)
{
   v1 = Constant <value: tensor = int32 {0}> ()
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
