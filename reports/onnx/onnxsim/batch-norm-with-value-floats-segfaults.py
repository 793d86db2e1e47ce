"""Fusing a `BatchNormalization` kills the process if an operand is a `Constant` with `value_floats`.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_bn_into_conv.
Expected: no error, since the model is valid.
Actual: the process died with SIGSEGV.
Likely cause: such a node counts as constant, but has no tensor to fetch.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main () => (float[1,1,1] v4, float[1] v5, float[1] v6)
   <float[1,1,1] c1 =  {0}, int64[6] c2 =  {0,0,0,0,0,0}, float c3 =  {0}, float[1,1,1] c4 =  {0}, float[1] c5 =  {0}, float[1] c7 =  {0}, float[1] c8 =  {0}, float[1,1,1] v1, float[1,1,1] v2, float[1] v3>
{
   [Pad_1] v1 = Pad <mode: string = "constant"> (c1, c2, c3)
   [Conv_2] v2 = Conv <strides: ints = [1], dilations: ints = [1], pads: ints = [0, 0], group: int = 1, kernel_shape: ints = [1]> (v1, c4)
   [Constant_3] v3 = Constant <value_floats: floats = [0]> ()
   [BatchNormalization_4] v4 = BatchNormalization <epsilon: float = 0.5> (v2, c5, v3, c7, c8)
   [Identity_5] v5 = Identity (c7)
   [Identity_6] v6 = Identity (c8)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
