"""A fused value whose shape was unknown is declared a scalar.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_consecutive_reduce_unsqueeze.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (4) vs (0).
Likely cause: an unknown shape is copied as an empty one.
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
main (float[1,1,1,1] in0) => (float[1,1,1,1] v5)
   <float[1,1,1] v1, int64[1] v2, int64[1] v3, float[] v4>
{
   v1 = ReduceMean <axes: ints = [3], keepdims: int = 0> (in0)
   v2 = Constant <value: tensor = int64[1] {3}> ()
   v3 = Cast <to: int = 7> (v2)
   v4 = Unsqueeze (v1, v3)
   v5 = Sub (in0, v4)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
