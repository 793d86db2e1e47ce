"""Removing a `LogSoftmax` over one element raises an assertion if a branch uses the result.

onnxsim 0.8.1, onnx 1.24.0. Rule: eliminate_nop_softmax.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:1857: eraseOutput: Assertion `outputs_[i]->uses().empty()` failed.
Likely cause: a use inside a subgraph is not replaced.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 9,
   opset_import: ["" : 19]
>
main (bool in0) => (float[v4_0] v4)
   <float[1] c1 =  {0}, float[1] v1, float[1] v3>
{
   [LogSoftmax_1] v1 = LogSoftmax <axis: int = 0> (c1)
   [If_2] v3 = If (in0) <then_branch: graph = then_branch_2 () => (float[1] v2) {
      [Identity_3] v2 = Identity (v1)
   }, else_branch: graph = else_branch_3 () => (float[1] v2) {
      [Identity_4] v2 = Identity (c1)
   }>
   [Identity_5] v4 = Identity (v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
