"""A `Mul` after a `Conv` whose weights are not constant raises.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionConvMul.
Expected: no error, since the model is valid.
Actual: AttributeError: 'Variable' object has no attribute 'values'.
Likely cause: the pattern does not check that they are.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main (float[2,1,1,1] in0) => (float[1,2,1,2] v3)
   <float[1,1,1,1] c1 =  {0}, int64[1] c3 =  {2}, float[1,2,1,1] v1, float[2] v2>
{
   [Conv_1] v1 = Conv <strides: ints = [1, 1], dilations: ints = [1, 1], pads: ints = [0, 0, 0, 0], kernel_shape: ints = [1, 1]> (c1, in0)
   [ConstantOfShape_2] v2 = ConstantOfShape <value: tensor = float[1] {0}> (c3)
   [Mul_3] v3 = Mul (v1, v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
