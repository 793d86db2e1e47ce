"""A `Shape` with a negative `start` kills the process if its input has no declared shape.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_shape_op.
Expected: no error, since the model is valid.
Actual: the process died with SIGSEGV.
Likely cause: the pass takes the unknown shape for that of a scalar.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (float[3,2] v9) {
   [Constant_1] v1 = Constant <value: tensor = float[2,1] {0,0}> ()
   [Constant_2] v2 = Constant <value: tensor = float[1,3] {0,0,0}> ()
   [MatMul_3] v3 = MatMul (v1, v2)
   [Constant_4] v4 = Constant <value: tensor = float[3] {0,0,0}> ()
   [Add_5] v5 = Add (v3, v4)
   [Shape_6] v6 = Shape <start: int = -2, end: int = -1> (v5)
   [Constant_7] v7 = Constant <value: tensor = int64[1] {-1}> ()
   [Concat_8] v8 = Concat <axis: int = 0> (v7, v6)
   [Reshape_9] v9 = Reshape (v5, v8)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
