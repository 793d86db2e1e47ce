"""An output that is a transposed scalar loses its shape.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Field 'shape' of 'type' is required but missing.
Likely cause: an empty shape is taken for an unknown one.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 5,
   opset_import: ["" : 10]
>
main () => (float v1)
   <float c1 =  {0}>
{
   v1 = Transpose (c1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
