"""Two `Reshape`s of an empty tensor raise if the first has `allowzero` and adds an axis.

onnxslim 0.1.99, onnx 1.24.0. Rule: EliminationReshape.
Expected: no error, since the model is valid.
Actual: IndexError: tuple index out of range.
Likely cause: the pattern takes each 0 for a copy of a size.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 15]
>
main (float[?,0] in0) => (float[?] v4)
   <int64[3] v1, float[1,1,0] v2, int64[1] v3>
{
   v1 = Constant <value: tensor = int64[3] {1,1,0}> ()
   v2 = Reshape <allowzero: int = 1> (in0, v1)
   v3 = Constant <value: tensor = int64[1] {0}> ()
   v4 = Reshape <allowzero: int = 1> (v2, v3)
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
model = onnxslim.slim(model)
onnx.checker.check_model(model, full_check=True)
