"""Inlining an `If` with a constant condition leaves a nested branch with an undefined name.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_if_with_const_cond.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Nodes in a graph must be topologically sorted, however input 'v4' of node:.
Likely cause: the branch's values are renamed, but not their uses in its own subgraphs.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 12]
>
main (bool in0) => (float v9)
   <bool v8>
{
   [Constant_1] v8 = Constant <value: tensor = bool {0}> ()
   [If_2] v9 = If (v8) <then_branch: graph = then_branch_2 () => (float v1) {
      [Constant_3] v1 = Constant <value: tensor = float {0}> ()
   }, else_branch: graph = else_branch_3 () => (float v7)
      <float v4>
{
      [If_4] v4 = If (in0) <then_branch: graph = then_branch_4 () => (float v2) {
         [Constant_5] v2 = Constant <value: tensor = float {0}> ()
      }, else_branch: graph = else_branch_5 () => (float v3) {
         [Constant_6] v3 = Constant <value: tensor = float {0}> ()
      }>
      [If_7] v7 = If (in0) <then_branch: graph = then_branch_7 () => (float v5) {
         [Constant_8] v5 = Constant <value: tensor = float {0}> ()
      }, else_branch: graph = else_branch_8 () => (float v6) {
         [Identity_9] v6 = Identity (v4)
      }>
   }>
}
""")


def store_as_bytes(graph):
    """As exporters do. The parser lists each tensor's numbers."""
    attributes = [each for node in graph.node for each in node.attribute]
    held = [each.t for each in attributes if each.HasField("t")]
    for tensor in [*getattr(graph, "initializer", ()), *held]:
        tensor.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(tensor), tensor.name))
    for each in attributes:
        if each.HasField("g"):
            store_as_bytes(each.g)


for graph in (model.graph, *model.functions):
    store_as_bytes(graph)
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
