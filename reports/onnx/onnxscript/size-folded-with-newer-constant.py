"""The constant folder writes a node in a form that the model's opset lacks.

onnxscript 0.7.2, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Unrecognized attribute: value_int for operator Constant.
Likely cause: it does not read the opset.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 6,
   opset_import: ["" : 11]
>
main () => (int64 v1)
   <int32 c1 =  {0}>
{
   v1 = Size (c1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
