"""A `Pad` of two of four axes is folded into a `Conv`, which gets too few `pads`.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionPadConv.
Expected: a valid model with the same inputs and outputs.
Actual: Attribute pads has incorrect size.
Likely cause: the pattern does not read the axes.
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
main (float[s1,1,1,1] in0) => (float[v2_0,v2_1,v2_2,v2_3] v2)
   <int64[4] c1 =  {0,0,1,1}, int64[2] c2 =  {0,3}, float[1,1,1,1] c3 =  {0}, float[unk__0,1,1,2] v1>
{
   v1 = Pad (in0, c1, "", c2)
   v2 = Conv <strides: ints = [1, 1], pads: ints = [0, 0, 0, 0]> (v1, c3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
