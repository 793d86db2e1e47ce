"""A `ConcatFromSequence` with `new_axis` raises if its sequence holds one constant twice.

onnxscript 0.7.2, onnx 1.24.0. Rule: constant_folding.
Expected: no error, since the model is valid.
Actual: ValueError: Initializer 'v1_unsqueeze' is already registered.
Likely cause: each `Unsqueeze` is named after its input.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (bool[?,?,?,?] v3) {
   [Constant_1] v1 = Constant <value: tensor = bool[1,1,1] {0}> ()
   [SequenceConstruct_2] v2 = SequenceConstruct (v1, v1)
   [ConcatFromSequence_3] v3 = ConcatFromSequence <axis: int = 0, new_axis: int = 1> (v2)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
