"""An empty constant is dropped from a `Concat` although it has a length along the axis.

onnxsim 0.8.1, onnx 1.24.0. Rule: eliminate_nop_with_unit.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 0: (1) vs (2).
Likely cause: the pass counts elements, and does not look at the axis.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main (int32[1,0] in0) => (int32[2,0] v1)
   <int32[1,0] c1 =  {}>
{
   [Concat_1] v1 = Concat <axis: int = 0> (in0, c1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
