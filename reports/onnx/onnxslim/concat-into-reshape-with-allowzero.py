"""A computed size becomes -1 beside a 0 in a `Reshape` with `allowzero`.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionConcatReshape.
Expected: a valid model with the same inputs and outputs.
Actual: Invalid Target shape product of 0. Product cannot be 0 in combination with -1.
Likely cause: the pattern does not look for a 0 among the other sizes.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main (float[?,0] in0) => (float[unk__0,0,1] v5)
   <int64[1] v1, int64[1] v2, int64[1] v3, int64[3] v4>
{
   v1 = Shape <start: int = -2, end: int = -1> (in0)
   v2 = Constant <value: tensor = int64[1] {0}> ()
   v3 = Constant <value: tensor = int64[1] {1}> ()
   v4 = Concat <axis: int = 0> (v1, v2, v3)
   v5 = Reshape <allowzero: int = 1> (in0, v4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
