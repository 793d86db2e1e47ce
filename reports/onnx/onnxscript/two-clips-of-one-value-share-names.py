"""A rule that fires twice on one value leaves a node whose constant is not defined.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseMaxMinToClip.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Nodes in a graph must be topologically sorted, however input 'in0_min_1' of node:.
Likely cause: new initializers are named after the input, so the second replaces the first.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main (float in0) => (int8 v3, int8 v6)
   <float c1 =  {-128}, float c2 =  {127}, int8 c3 =  {0}, float c4 =  {-128}, float c5 =  {127}, int8 c6 =  {0}, float v1, float v2, float v4, float v5>
{
   [Max_1] v1 = Max (in0, c1)
   [Min_2] v2 = Min (v1, c2)
   [CastLike_3] v3 = CastLike (v2, c3)
   [Max_4] v4 = Max (in0, c4)
   [Min_5] v5 = Min (v4, c5)
   [CastLike_6] v6 = CastLike (v5, c6)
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
