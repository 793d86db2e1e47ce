"""A rule that fires twice on one value leaves a node whose constant is not defined.

onnxscript 0.7.2, onnx 1.24.0. Rule: Flatten2Reshape.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Nodes in a graph must be topologically sorted, however input 'in0/shape_1' of node:.
Likely cause: new initializers are named after the input, so the second replaces the first.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 13,
   opset_import: ["" : 25]
>
main (int32 in0) => (int32[1,1] v1, int32[1,1] v2) {
   v1 = Flatten <axis: int = 0> (in0)
   v2 = Flatten <axis: int = 0> (in0)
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
