"""A rule writes a `Clip`, a `Gemm` or a `Reshape` in a form that the model's opset lacks.

onnxscript 0.7.2, onnx 1.24.0. Rule: MaterializeReshapeShape.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Unrecognized attribute: allowzero for operator Reshape.
Likely cause: it does not read the opset.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 6,
   opset_import: ["" : 11]
>
main () => (bool[2] v4)
   <bool[1] c1 =  {0}, int64[2] c2 =  {1,2}, int64[1] c4 =  {1}, bool[1,1] v1, bool[1,2] v2, int64[1] v3>
{
   [Unsqueeze_1] v1 = Unsqueeze <axes: ints = [1]> (c1)
   [Tile_2] v2 = Tile (v1, c2)
   [ConstantOfShape_3] v3 = ConstantOfShape <value: tensor = int64[1] {2}> (c4)
   [Reshape_4] v4 = Reshape (v2, v3)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
