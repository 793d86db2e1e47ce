"""A `ScatterND` into a tensor of a named size raises.

onnxscript 0.7.2, onnx 1.24.0. Rule: ScatterAllStatic.
Expected: no error, since the model is valid.
Actual: TypeError: 'SymbolicDim' object cannot be interpreted as an integer.
Likely cause: the rule counts up to that size.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 14,
   opset_import: ["" : 28]
>
main (int32[s1] in0) => (int32[v2_0] v2)
   <int64[1] c1 =  {0}, int64[1] c2 =  {1}, int64[1,1] v1>
{
   v1 = Unsqueeze (c1, c2)
   v2 = ScatterND <reduction: string = "min"> (in0, v1, in0)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
