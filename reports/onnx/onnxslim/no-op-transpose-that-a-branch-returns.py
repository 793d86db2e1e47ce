"""Erasing a `Transpose` that does nothing leaves a branch without its output.

onnxslim 0.1.99, onnx 1.24.0. Rule: dead_node_elimination.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Graph output 'v5' is not an output of any node in graph.
Likely cause: the input is a value of the outer graph, and cannot take the name.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 16]
>
main (bool in0) => (bfloat16[1,1] v6)
   <bfloat16[1,1] v1, bfloat16[1,1] v2, bfloat16[1,1] v3>
{
   v1 = Constant <value: tensor = bfloat16[1,1] {0}> ()
   v2 = Constant <value: tensor = bfloat16[1,1] {0}> ()
   v3 = MatMul (v1, v2)
   v6 = If (in0) <then_branch: graph = then_branch_4 () => (bfloat16[1,1] v4) {
      v4 = Constant <value: tensor = bfloat16[1,1] {0}> ()
   }, else_branch: graph = else_branch_5 () => (bfloat16[1,1] v5) {
      v5 = Transpose <perm: ints = [0, 1]> (v3)
   }>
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
