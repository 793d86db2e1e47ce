"""Two `Squeeze`s with negative axes are merged into one of other axes.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_consecutive_squeezes.
Expected: a valid model with the same inputs and outputs.
Actual: Dimension of input 1 must be 1 instead of 2.
Likely cause: the axes are composed without being normalized.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 14]
>
main () => (float[2,1] v3)
   <int64[2] c2 =  {-5,-3}, int64[1] c3 =  {-1}, float[1,2,1,1,1] v1, float[2,1,1] v2>
{
   [Constant_1] v1 = Constant <value: tensor = float[1,2,1,1,1] {0,0}> ()
   [Squeeze_2] v2 = Squeeze (v1, c2)
   [Squeeze_3] v3 = Squeeze (v2, c3)
}
""")
onnx.checker.check_model(model, full_check=True)


def ends(model):
    constants = {each.name for each in model.graph.initializer}
    return {each.name: each.type.tensor_type for each in model.graph.input if each.name not in constants}, {
        each.name: each.type.tensor_type for each in model.graph.output
    }


inputs, outputs = ends(model)
model = onnxoptimizer.optimize(model)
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
