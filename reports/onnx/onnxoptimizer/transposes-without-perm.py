"""Two `Transpose`s with no `perm` raise an assertion.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_consecutive_transposes.
Expected: no error, since the model is valid.
Actual: RuntimeError: pass.h:250: tryReplacingAllUsesWith: Assertion `oldNode->outputs().size() ==
newNode->outputs().size()` failed.
Likely cause: the result is replaced by the node behind the input, which for a graph's input has several
outputs.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 16]
>
main (int32 in0, float in1) => (float v2)
   <float v1>
{
   v1 = Transpose (in1)
   v2 = Transpose (v1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
