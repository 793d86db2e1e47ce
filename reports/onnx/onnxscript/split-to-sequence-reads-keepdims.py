"""`SplitToSequence` with `keepdims=0` loses an axis although it has a `split`.

onnxscript 0.7.2, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: Dimension of input 0 must be 1 instead of 7.
Likely cause: ONNX says that keepdims is then ignored, and the folder reads it.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 9,
   opset_import: ["" : 19]
>
main (float[21] in0) => (float[7] v2, float[7] v3, float[7] v4)
   <int64 c1 =  {7}, int64 c2 =  {0}, int64 c3 =  {1}, int64 c4 =  {2}>
{
   v1 = SplitToSequence <keepdims: int = 0> (in0, c1)
   v2 = SequenceAt (v1, c2)
   v3 = SequenceAt (v1, c3)
   v4 = SequenceAt (v1, c4)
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
