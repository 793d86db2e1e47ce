"""Two `Max`es in a row raise if each has one operand.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseSuccessiveMax.
Expected: a model.
Actual: TypeError.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main (float[1] in0) => (float[1] v2) {
   v1 = Max (in0)
   v2 = Max (v1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
