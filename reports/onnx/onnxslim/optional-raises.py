"""A model that declares a value of an optional type raises.

onnxslim 0.1.99, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: UnboundLocalError: cannot access local variable 'onnx_tensor'.
Likely cause: its exporter has no case for that type.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 9,
   opset_import: ["" : 20]
>
main () => (float[1] v2)
   <float[1] c1 =  {0}, optional(float[1]) v1>
{
   v1 = Optional (c1)
   v2 = OptionalGetElement (v1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
