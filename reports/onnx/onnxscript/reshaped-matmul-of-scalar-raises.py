"""A `MatMul` between reshapes raises if its input is a scalar.

onnxscript 0.7.2, onnx 1.24.0. Rule: _matmul.
Expected: no error, since the model is valid.
Actual: IndexError: tuple index out of range.
Likely cause: the rule reads the last size of a shape that has none.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 11,
   opset_import: ["" : 23]
>
main (int32 in0) => (int32[1] v3)
   <int64[2] c1 =  {1,1}, int32[1,1] c2 =  {0}, int64[1] c3 =  {1}>
{
   v1 = Reshape (in0, c1)
   v2 = MatMul (v1, c2)
   v3 = Reshape (v2, c3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
