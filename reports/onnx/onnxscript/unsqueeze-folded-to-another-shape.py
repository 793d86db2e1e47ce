"""`Unsqueeze` with two negative axes is folded to another shape at opset 11.

onnxscript 0.7.2, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 0: (1) vs (2).
Likely cause: the folder uses ONNX's reference evaluator, which inserts the axes one at a time.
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
main () => (int32[2,1,1] v2)
   <int32[2] v1>
{
   v1 = Constant <value: tensor = int32[2] {0,0}> ()
   v2 = Unsqueeze <axes: ints = [-2, -1]> (v1)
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
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
