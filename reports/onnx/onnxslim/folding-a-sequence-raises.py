"""Folding a `SequenceConstruct` of constants raises.

onnxslim 0.1.99, onnx 1.24.0. Rule: constant_folding.
Expected: no error, since the model is valid.
Actual: AttributeError: 'list' object has no attribute 'nbytes'.
Likely cause: the list of arrays is taken for an array.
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
main () => (float[2] v2)
   <float[1] c1 =  {0}, float[1] c2 =  {0}, seq(float[1]) v1>
{
   [SequenceConstruct_1] v1 = SequenceConstruct (c1, c2)
   [ConcatFromSequence_2] v2 = ConcatFromSequence <axis: int = -1, new_axis: int = 0> (v1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
