"""A `Gather` from a `Shape` by empty indices of rank 2 raises.

onnxslim 0.1.99, onnx 1.24.0. Rule: constant_folding.
Expected: no error, since the model is valid.
Actual: IndexError: list index out of range.
Likely cause: the result is folded to an empty vector.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 6,
   opset_import: ["" : 11]
>
main (int32[s1] in0) => (int64[v3_0,v3_1] v3, int64[v4_0,v4_1] v4)
   <int64[0,1] c2 =  {}, int64[1] v1, int64[0,1] v2>
{
   v1 = Shape (in0)
   v2 = Identity (c2)
   v3 = Gather (v1, v2)
   v4 = Identity (v3)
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
