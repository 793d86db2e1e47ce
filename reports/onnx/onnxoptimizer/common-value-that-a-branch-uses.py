"""Merging equal nodes leaves a branch with an undefined name.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_common_subexpression.
Expected: a valid model with the same inputs and outputs.
Actual: input '_v_11' is not output of any previous nodes.
Likely cause: a use inside a subgraph is not renamed.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21]
>
main (int32 in0, bool in1) => (int32 v7, int32 v8)
   <bool v3, int32 v4>
{
   v3 = Constant <value: tensor = bool {1}> ()
   v4 = If (v3) <then_branch: graph = then_branch_2 () => (int32 v1) {
      v1 = Identity (in0)
   }, else_branch: graph = else_branch_3 () => (int32 v2) {
      v2 = Constant <value: tensor = int32 {0}> ()
   }>
   v7 = If (in1) <then_branch: graph = then_branch_5 () => (int32 v5) {
      v5 = Constant <value: tensor = int32 {0}> ()
   }, else_branch: graph = else_branch_6 () => (int32 v6) {
      v6 = Identity (v4)
   }>
   v8 = Identity (in0)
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
