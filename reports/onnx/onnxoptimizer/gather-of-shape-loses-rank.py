"""A `Gather` from a `Shape` by indices of rank 2 is folded to a scalar.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_shape_gather.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (0) vs (2).
Likely cause: the indices are taken to have rank 0 or 1.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 13,
   opset_import: ["" : 25]
>
main () => (int64[1,1] v4) {
   v1 = Constant <value: tensor = int32[1] {0}> ()
   v2 = Shape (v1)
   v3 = Constant <value: tensor = int64[1,1] {-1}> ()
   v4 = Gather (v2, v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
