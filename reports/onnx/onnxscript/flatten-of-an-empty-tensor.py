"""`Flatten` of an empty tensor becomes a `Reshape` that takes a size of 0 for a copy.

onnxscript 0.7.2, onnx 1.24.0. Rule: Flatten2Reshape.
Expected: a valid model.
Actual: the checker finds another shape.
Likely cause: the `Reshape` lacks `allowzero`.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 13]
>
main (int32[1,1,0] in0) => (int32[?,?] v1) {
   [Flatten_1] v1 = Flatten (in0)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
