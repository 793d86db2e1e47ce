"""`auto_pad` is turned into too small `pads` for a dilated `Conv`.

onnxscript 0.7.2, onnx 1.24.0. Rule: NormalizePadFormatConv.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 2: (0) vs (1).
Likely cause: the padding is worked out from the kernel without its dilation.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 13,
   opset_import: ["" : 27]
>
main (float[1,2,1,1] in0, float[1,2,2,2] in1) => (float[1,1,1,1] v1) {
   [Conv_1] v1 = Conv <strides: ints = [1, 1], dilations: ints = [2, 2], auto_pad: string = "SAME_UPPER", group: int = 1, kernel_shape: ints = [2, 2]> (in0, in1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
