"""After `Transpose`s are pushed, the saved model defines one name both in a branch and outside it.

onnxruntime 1.32.0, onnx 1.24.0. Rule: TransposeOptimizer.
Expected: a valid model with the same inputs and outputs.
Actual: '_token_0' has been used as output names multiple times.
Likely cause: new names are unique only within one graph.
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
   ir_version: 8,
   opset_import: ["" : 18]
>
main (int32[1,2,1025] in0, bool in1, int32[1,912,1] in2) => (int32[1,912,1] v8, int32[1,0,1] v14)
   <int32[1025,2,1] v9, int64[3] v10, int64[3] v11, int64[3] v12, int64[3] v13>
{
   v8 = If (in1) <then_branch: graph = then_branch_1 () => (int32[1,912,1] v1) {
      v1 = Identity (in2)
   }, else_branch: graph = else_branch_2 () => (int32[1,912,1] v7)
      <int32[2,1025,1] v2, int64[3] v3, int64[3] v4, int64[3] v5, int64[3] v6>
{
      v2 = Transpose <perm: ints = [1, 2, 0]> (in0)
      v3 = Constant <value: tensor = int64[3] {0,113,0}> ()
      v4 = Constant <value: tensor = int64[3] {2,1027,1}> ()
      v5 = Constant <value: tensor = int64[3] {-1,-2,-3}> ()
      v6 = Constant <value: tensor = int64[3] {1,1,1}> ()
      v7 = Slice (v2, v3, v4, v5, v6)
   }>
   v9 = Transpose <perm: ints = [2, 1, 0]> (in0)
   v10 = Constant <value: tensor = int64[3] {0,113,0}> ()
   v11 = Constant <value: tensor = int64[3] {2,1027,1}> ()
   v12 = Constant <value: tensor = int64[3] {-1,-2,-3}> ()
   v13 = Constant <value: tensor = int64[3] {1,1,1}> ()
   v14 = Slice (v9, v10, v11, v12, v13)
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
