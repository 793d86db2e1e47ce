"""The `Shape` of a `Resize` with `axes` is folded to other sizes.

onnxslim 0.1.99, onnx 1.24.0. Rule: constant_folding.
Expected: a valid model with the same inputs and outputs.
Actual: v5 was INT32, 2, and is now INT32, 1.
Likely cause: shape inference does not read axes.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 9,
   opset_import: ["" : 19]
>
main () => (int32[2] v5)
   <int32[1,1] c1 =  {0}>
{
   v1 = Constant <value_floats: floats = [3]> ()
   v2 = Resize <coordinate_transformation_mode: string = "asymmetric", nearest_mode: string = "floor", axes: ints = [1]> (c1, "", v1)
   v3 = Shape (v2)
   v4 = Cast <to: int = 6> (v3)
   v5 = Identity (v4)
}
""")
onnx.checker.check_model(model, full_check=True)


def ends(model):
    constants = {each.name for each in model.graph.initializer}
    return {each.name: each.type.tensor_type for each in model.graph.input if each.name not in constants}, {
        each.name: each.type.tensor_type for each in model.graph.output
    }


inputs, outputs = ends(model)
model = onnxslim.slim(model)
new_inputs, new_outputs = ends(model)
assert list(new_outputs) == list(outputs), f"the outputs are now {list(new_outputs)}"
assert list(new_inputs) == [name for name in inputs if name in new_inputs], list(new_inputs)
for name, new in (new_inputs | new_outputs).items():
    old = (inputs | outputs)[name]
    assert (old.elem_type, len(old.shape.dim)) == (new.elem_type, len(new.shape.dim)), (name, old, new)
    for a, b in zip(old.shape.dim, new.shape.dim, strict=True):
        if a.HasField("dim_value") and b.HasField("dim_value"):
            assert a == b, (name, old, new)
onnx.checker.check_model(model, full_check=True)
