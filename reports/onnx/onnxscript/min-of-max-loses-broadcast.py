"""`Min(Max(x, a), b)` becomes a `Clip`, which loses an axis that `b` added.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseMaxMinToClip.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (0) vs (1).
Likely cause: a constant of one element is taken for a scalar.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 15]
>
main (int32 in0) => (int32[1] v4)
   <int32 v1, int32 v2, int32[1] v3>
{
   [Constant_1] v1 = Constant <value: tensor = int32 {0}> ()
   [Max_2] v2 = Max (in0, v1)
   [Constant_3] v3 = Constant <value: tensor = int32[1] {0}> ()
   [Min_4] v4 = Min (v2, v3)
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
