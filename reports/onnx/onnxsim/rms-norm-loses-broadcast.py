"""Folding a `Mul` into a `Conv`, or fusing RMSNormalization, loses an axis that a constant added.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_rms_norm.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (2) vs (3).
Likely cause: a constant of one element is taken for a scalar.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 13,
   opset_import: ["" : 26]
>
main (double[2,2] in0) => (double[1,2,2] v7)
   <double c1 =  {2}, int64[1] c2 =  {1}, double[1,1,1] c3 =  {0}, double c4 =  {0}>
{
   v1 = Pow (in0, c1)
   v2 = ReduceMean (v1, c2)
   v3 = Add (v2, c3)
   v4 = Sqrt (v3)
   v5 = Div (in0, v4)
   v6 = Mul (v5, c4)
   v7 = Identity (v6)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
