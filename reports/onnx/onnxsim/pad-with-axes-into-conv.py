"""A `Pad` whose `axes` are out of order is folded into a `Conv` along other axes.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_pad_into_conv.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 2: (2) vs (4).
Likely cause: the pass does not read `axes`.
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
main () => (float[?,?,?,?] v2)
   <float[1,1,1,1] c1 =  {0}, int64[8] c2 =  {0,0,0,1,0,0,1,2}, float c3 =  {0}, int64[4] c4 =  {0,1,3,2}, float[1,1,4,2] v1>
{
   v1 = Pad <mode: string = "constant"> (c1, c2, c3, c4)
   v2 = Conv <dilations: ints = [1, 1], pads: ints = [0, 0, 0, 0], group: int = 1, kernel_shape: ints = [1, 1]> (v1, c1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
