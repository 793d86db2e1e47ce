"""The constant folder writes a node in a form that the model's opset lacks.

onnxscript 0.7.2, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Unrecognized attribute: num_outputs for operator Split.
Likely cause: it does not read the opset.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 16]
>
main () => (float[1,1] v2, float[1,1] v3)
   <float[1,2] c1 =  {0,0}, int64 c2 =  {1}, int64 c3 =  {0}, int64 c4 =  {1}, seq(float[1,1]) v1>
{
   v1 = SplitToSequence <axis: int = 1> (c1, c2)
   v2 = SequenceAt (v1, c3)
   v3 = SequenceAt (v1, c4)
}
""")
onnx.checker.check_model(model, full_check=True)


def ends(model):
    constants = {each.name for each in model.graph.initializer}
    return {each.name: each.type.tensor_type for each in model.graph.input if each.name not in constants}, {
        each.name: each.type.tensor_type for each in model.graph.output
    }


inputs, outputs = ends(model)
model = onnxscript.optimizer.optimize(model)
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
