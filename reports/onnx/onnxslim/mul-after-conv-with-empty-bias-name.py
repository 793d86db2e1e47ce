"""A `Mul` after `Conv(x, w, "")` raises.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionConvMul.
Expected: no error, since the model is valid.
Actual: AttributeError: 'Variable' object has no attribute 'values'.
Likely cause: the third input is taken for a constant.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21]
>
main (float[1,1,1] in0) => (float[1,2,1] v2)
   <float[2,1,1] c1 =  {0,0}, float[2,1] c2 =  {0,0}, float[1,2,1] v1>
{
   [Conv_1] v1 = Conv <strides: ints = [1], kernel_shape: ints = [1]> (in0, c1, "")
   [Mul_2] v2 = Mul (v1, c2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
