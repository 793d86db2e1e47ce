"""A `Cast` of a `ConstantOfShape` raises if the integer wraps.

onnxscript 0.7.2, onnx 1.24.0. Rule: fused_cast_constant_of_shape.
Expected: no error, since the model is valid.
Actual: OverflowError: Python integer -1 out of bounds for uint32.
Likely cause: the value goes through a Python integer, which NumPy does not wrap.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 14]
>
main () => (uint32 v2)
   <int64[0] c1 =  {}, int32 v1>
{
   [ConstantOfShape_1] v1 = ConstantOfShape <value: tensor = int32[1] {-1}> (c1)
   [Cast_2] v2 = Cast <to: int = 12> (v1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
