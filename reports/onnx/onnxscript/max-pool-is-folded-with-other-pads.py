"""A `MaxPool` of a constant with uneven `pads` is folded to another shape.

onnxscript 0.7.2, onnx 1.24.0. Rule: constant_folding.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 1: (3) vs (1).
Likely cause: the folder uses ONNX's reference evaluator, which reads the pads in another order.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 22]
>
main () => (float[1,1,3,1] v2)
   <float[1,1,4,1] c1 =  {0,0,0,0}, float[1,1,1,3] v1>
{
   v1 = MaxPool <kernel_shape: ints = [4, 3], pads: ints = [0, 2, 0, 2]> (c1)
   v2 = Transpose <perm: ints = [0, 2, 3, 1]> (v1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
