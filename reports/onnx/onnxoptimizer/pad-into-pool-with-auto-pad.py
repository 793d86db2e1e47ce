"""A `Pad` is folded into a pool that has `auto_pad`.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_pad_into_pool.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 2: (0) vs (2).
Likely cause: pads are written beside auto_pad, which they then override.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 22]
>
main () => (float[1,1,2,2] v4)
   <float[1,1,1,1] v1, int64[8] v2, float[1,1,2,2] v3>
{
   [Constant_1] v1 = Constant <value: tensor = float[1,1,1,1] {0}> ()
   [Constant_2] v2 = Constant <value: tensor = int64[8] {0,0,1,0,0,0,0,1}> ()
   [Pad_3] v3 = Pad <mode: string = "constant"> (v1, v2)
   [MaxPool_4] v4 = MaxPool <kernel_shape: ints = [3, 3], ceil_mode: int = 0, auto_pad: string = "SAME_UPPER"> (v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
