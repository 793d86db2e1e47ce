"""A `Mul` that stretches the result of `Reshape(Gemm)` is folded into the weights.

onnxslim 0.1.99, onnx 1.24.0. Rule: FusionGemmMul.
Expected: a valid model with the same inputs and outputs.
Actual: v4 was FLOAT, 2x2, and is now FLOAT, 2x1.
Likely cause: the constant is checked against the Gemm's result, and not the Reshape's.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 6,
   opset_import: ["" : 11]
>
main (float[1,1] in0) => (float[2,2] v4)
   <float[1,2] c1 =  {0,0}, float c2 =  {0}, int64[2] c3 =  {-1,1}, float[2] c4 =  {0,0}>
{
   [MatMul_1] v1 = MatMul (in0, c1)
   [Add_2] v2 = Add (v1, c2)
   [Reshape_3] v3 = Reshape (v2, c3)
   [Mul_4] v4 = Mul (v3, c4)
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
