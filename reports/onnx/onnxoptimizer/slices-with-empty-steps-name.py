"""Merging two `Slice`s whose steps are left out as `""` concatenates the absent inputs.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_consecutive_slices.
Expected: a valid model with the same inputs and outputs.
Actual: Input 0 expected to have type but instead is null.
Likely cause: the pass counts the inputs, and does not test whether they are there.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (float[?,?,?] v2)
   <float[1,1,1] c1 =  {0}, int64[1] c2 =  {1}, int64[1] c3 =  {2}, int64[1] c4 =  {-3}, int64[1] c5 =  {-1}, float[0,1,1] v1>
{
   v1 = Slice (c1, c2, c3, c4, "")
   v2 = Slice (v1, c5, c3, c5, "")
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
