"""Two `Slice`s become a `Split` that stands after a use of one of them.

onnxscript 0.7.2, onnx 1.24.0. Rule: SlicesSplit.
Expected: a valid model with the same inputs and outputs.
Actual: input 'v4' of Mul is not output of any previous nodes.
Likely cause: the new node takes the place of the later `Slice`.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 6,
   opset_import: ["" : 11]
>
main (float[1,1,1,4] in0) => (float[?,?,?,?] v6, float[?,?,?,?] v10) {
   [Constant_1] v1 = Constant <value: tensor = int64[1] {2}> ()
   [Constant_2] v2 = Constant <value: tensor = int64[1] {4}> ()
   [Constant_3] v3 = Constant <value: tensor = int64[1] {3}> ()
   [Slice_4] v4 = Slice (in0, v1, v2, v3)
   [Constant_5] v5 = Constant <value: tensor = float {-1}> ()
   [Mul_6] v6 = Mul (v4, v5)
   [Constant_7] v7 = Constant <value: tensor = int64[1] {0}> ()
   [Constant_8] v8 = Constant <value: tensor = int64[1] {2}> ()
   [Constant_9] v9 = Constant <value: tensor = int64[1] {3}> ()
   [Slice_10] v10 = Slice (in0, v7, v8, v9)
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
