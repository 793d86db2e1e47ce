"""Erasing an `Add` of 0 in one branch defines a name of the other branch outside both.

onnxslim 0.1.99, onnx 1.24.0. Rule: dead_node_elimination.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Graph must be in single static assignment (SSA) form, however 'v2' has been used as
output names multiple times.
Likely cause: the outer value is renamed after the branch's.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 12,
   opset_import: ["" : 24]
>
main (bool in0, int32 in1) => (float v4)
   <float v1>
{
   [Cast_1] v1 = Cast <to: int = 1> (in1)
   [If_2] v4 = If (in0) <then_branch: graph = then_branch_2 () => (float v3)
      <float c1 =  {0}, float v2>
{
      [Add_3] v2 = Add (c1, v1)
      [Neg_4] v3 = Neg (v2)
   }, else_branch: graph = else_branch_4 () => (float v2)
      <float c2 =  {0}>
{
      [Identity_5] v2 = Identity (c2)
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
