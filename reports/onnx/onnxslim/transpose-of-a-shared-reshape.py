"""A `Transpose` that becomes a `Reshape` reads a value that another rewrite has removed.

onnxslim 0.1.99, onnx 1.24.0. Rule: EliminationTransposeAsReshape.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Nodes in a graph must be topologically sorted, however input 'v1' of node:.
Likely cause: both rewrites were matched before either was made.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 22]
>
main (float in0) => (float v4, float v5)
   <int64[0] c1 =  {}, int64[0] c2 =  {}, float v1, float v2, float v3>
{
   [Reshape_1] v1 = Reshape (in0, c1)
   [Reshape_2] v2 = Reshape (v1, c2)
   [Transpose_3] v3 = Transpose (v1)
   [Identity_4] v4 = Identity (v2)
   [Identity_5] v5 = Identity (v3)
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
