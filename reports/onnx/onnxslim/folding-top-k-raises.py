"""Folding a `TopK` of constants raises.

onnxslim 0.1.99, onnx 1.24.0. Rule: constant_folding.
Expected: no error, since the model is valid.
Actual: (op_type:TopK): Output 1 is out of bounds.
Likely cause: one of its two outputs is taken off the node.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxslim

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (float[?] v1, int32[?] v3)
   <float[1] c1 =  {0}, int64[1] c2 =  {1}, int64[1] v2>
{
   v1, v2 = TopK (c1, c2)
   v3 = Cast <to: int = 6> (v2)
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
