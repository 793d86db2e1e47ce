"""An output of an inlined function loses its type.

onnxscript 0.7.2, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: v15 was BOOL, scalar, and is now.
Likely cause: merging two equal nodes makes a new output value, which has none.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 11, "local" : 1]
>
main () => (float v14, bool v15)
   <int32 v13>
{
   [Constant_9] v13 = Constant <value: tensor = int32 {0}> ()
   [f0_10] v14, v15 = local.f0 (v13)
}
<
  domain: "local",
  opset_import: ["" : 11,"local" : 1]
>
f0 (v1) => (v11, v12)
{
   [Constant_1] v7 = Constant <value: tensor = int64 {9223372036854775807}> ()
   [Constant_2] v8 = Constant <value: tensor = bool {0}> ()
   [Loop_3] v9 = Loop (v7, v8, v1) <body: graph = body_3 (int64 v2, bool v3, int32 v4) => (bool v5, int32 v6) {
      [Constant_4] v5 = Constant <value: tensor = bool {0}> ()
      [Constant_5] v6 = Constant <value: tensor = int32 {0}> ()
   }>
   [Greater_6] v10 = Greater (v9, v9)
   [Cast_7] v11 = Cast <to: int = 1> (v10)
   [Greater_8] v12 = Greater (v9, v9)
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
