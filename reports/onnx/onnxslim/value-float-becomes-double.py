"""A `Constant` with `value_float` becomes a float64.

onnxslim 0.1.99, onnx 1.24.0. Rule: constant_folding.
Expected: a valid model with the same inputs and outputs.
Actual: (op_type:Add): B has inconsistent type tensor(double).
Likely cause: the Python number is turned into an array with no dtype.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 14,
   opset_import: ["" : 28]
>
main () => (float v3)
   <int64[0] c2 =  {}>
{
   v1 = ConstantOfShape <value: tensor = float[1] {0}> (c2)
   v2 = Constant <value_float: float = 1> ()
   v3 = Add (v1, v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
