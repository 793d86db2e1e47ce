"""The saved model defines one name both in a branch and outside it.

onnxruntime 1.32.0, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: ValidationError: Graph must be in single static assignment (SSA) form, however
'InsertedPrecisionFreeCast_in1' has been used as output names multiple times.
Likely cause: the casts that are inserted around float16 nodes are named after their input alone.
"""

import os

import tempfile
import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def load(model, level, save_to=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = save_to
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


def saved(model):
    with tempfile.TemporaryDirectory() as folder:
        load(model, "ORT_ENABLE_EXTENDED", f"{folder}/optimized.onnx")
        return onnx.load(f"{folder}/optimized.onnx")


model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21]
>
main (float16[2,1,2,2] in0, float16[1,1,2,1] in1, bool c2) => (float16[2,1,5,6] v2, float16[2,1,1,2] v3)
   <bool c2 =  {0}>
{
   v2 = If (c2) <then_branch: graph = then_branch_1 () => (float16[2,1,5,6] v1) {
      v1 = Conv <strides: ints = [1, 1], pads: ints = [2, 2, 2, 2], kernel_shape: ints = [2, 1]> (in0, in1)
   }, else_branch: graph = else_branch_2 () => (float16[2,1,5,6] v1) {
      v1 = Constant <value: tensor = float16[2,1,5,6] {0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}> ()
   }>
   v3 = Conv <strides: ints = [1, 1], auto_pad: string = "VALID", kernel_shape: ints = [2, 1]> (in0, in1)
}
""")
onnx.checker.check_model(model, full_check=True)


def ends(model):
    constants = {each.name for each in model.graph.initializer}
    return {each.name: each.type.tensor_type for each in model.graph.input if each.name not in constants}, {
        each.name: each.type.tensor_type for each in model.graph.output
    }


inputs, outputs = ends(model)
model = saved(model)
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
