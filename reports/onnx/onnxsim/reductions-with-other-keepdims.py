"""Two reductions that differ in `keepdims` are merged into one of another rank.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_consecutive_reduce.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (1) vs (2).
Likely cause: the merged node keeps or drops all the axes of both.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 14]
>
main (float[2,1,2] in0) => (float[1,1] v2)
   <int64[1] c1 =  {2}, int64[1] c2 =  {0}, float[2,1,1] v1>
{
   [ReduceSum_1] v1 = ReduceSum (in0, c1)
   [ReduceSum_2] v2 = ReduceSum <keepdims: int = 0> (v1, c2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
