"""A local function loses an unused input, which its calls still pass.

onnxslim 0.1.99, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: Pads has incorrect number of values.
Likely cause: a function is cleaned up like a graph, without its callers.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17, "local" : 1]
>
main () => (bool[1] v8)
   <bool v6, bool[1] v7>
{
   v6 = Constant <value: tensor = bool {0}> ()
   v7 = Constant <value: tensor = bool[1] {0}> ()
   v8 = local.f0 (v6, v7)
}
<
  domain: "local",
  opset_import: ["" : 17,"local" : 1]
>
f0 (v1, v2) => (v5)
{
   v3 = Constant <value: tensor = int64[2] {0,0}> ()
   v4 = Constant <value: tensor = bool {0}> ()
   v5 = Pad <mode: string = "constant"> (v2, v3, v4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
