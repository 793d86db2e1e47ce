"""Two `Slice`s of a `Slice` raise if only one of the two has steps.

onnxslim 0.1.99, onnx 1.24.0. Rule: EliminationSlice.
Expected: no error, since the model is valid.
Actual: IndexError: list index out of range.
Likely cause: the pattern counts the inputs of one user, and then rewrites all of them.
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
main (float[1,1] in0) => (float[0,1] v2, float[0,0] v3)
   <int64[1] c1 =  {1}, int64[1] c2 =  {1}, int64[1] c3 =  {0}, int64[1] c4 =  {1}, int64[1] c5 =  {0}, int64[1] c6 =  {3}, int64[1] c7 =  {-1}, int64[1] c8 =  {1}, int64[1] c9 =  {9}, int64[1] c10 =  {-1}, int64[1] c11 =  {1}, float[0,1] v1>
{
   v1 = Slice (in0, c1, c2, c3, c4)
   v2 = Slice (v1, c5, c6, c7)
   v3 = Slice (v1, c8, c9, c10, c11)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
