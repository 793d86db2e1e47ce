"""A `Shape` whose `end` is past the rank makes a pass read past its sizes.

onnxsim 0.8.1, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: MemoryError: std::bad_alloc.
Likely cause: start and end are not clamped.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 12,
   opset_import: ["" : 24]
>
main (bfloat16[2,1,1,?] in0) => (int64[1] v8)
   <int64[1] v2, int64[1] v3, int64[1] v4, int64[1] v5, int64[1] v6, int64[1] v7>
{
   [Shape_1] v2 = Shape <start: int = 3, end: int = 9> (in0)
   [Constant_2] v3 = Constant <value: tensor = int64[1] {0}> ()
   [Constant_3] v4 = Constant <value: tensor = int64[1] {2}> ()
   [Constant_4] v5 = Constant <value: tensor = int64[1] {1}> ()
   [Slice_5] v6 = Slice (v2, v3, v4, v3, v5)
   [Neg_6] v7 = Neg (v6)
   [Identity_7] v8 = Identity (v7)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
