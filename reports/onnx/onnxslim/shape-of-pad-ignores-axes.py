"""The output of a `Pad` with `axes` is declared with other sizes.

onnxslim 0.1.99, onnx 1.24.0. Rule: shape_inference.
Expected: the shape 2x3.
Actual: 3x2.
Likely cause: its shape inference does not read `axes`.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 11,
   opset_import: ["" : 23]
>
main () => (float[2,3] v1)
   <float[1,1] c1 =  {0}, int64[4] c2 =  {1,0,1,1}, int64[2] c3 =  {1,0}>
{
   [Pad_1] v1 = Pad (c1, c2, "", c3)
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
