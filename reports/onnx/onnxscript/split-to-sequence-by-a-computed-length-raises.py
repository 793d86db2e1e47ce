"""`SplitToSequence` by a computed scalar raises.

onnxscript 0.7.2, onnx 1.24.0.
Expected: no error, since the model is valid.
Actual: RuntimeError: Error during constant folding for node '' (::SplitToSequence).
Likely cause: the folder reads the value of a split of which it knows only the shape.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 14,
   opset_import: ["" : 28]
>
main (float[20] in0) => (float[5] v5, float[5] v7, float[5] v9, float[5] v11)
   <int64[0] v1, int64 v2, seq(float[unk__0]) v3, int64 v4, int64 v6, int64 v8, int64 v10>
{
   v1 = Constant <value: tensor = int64[0] {}> ()
   v2 = ConstantOfShape <value: tensor = int64[1] {5}> (v1)
   v3 = SplitToSequence <axis: int = -1> (in0, v2)
   v4 = Constant <value: tensor = int64 {-4}> ()
   v5 = SequenceAt (v3, v4)
   v6 = Constant <value: tensor = int64 {-3}> ()
   v7 = SequenceAt (v3, v6)
   v8 = Constant <value: tensor = int64 {-2}> ()
   v9 = SequenceAt (v3, v8)
   v10 = Constant <value: tensor = int64 {-1}> ()
   v11 = SequenceAt (v3, v10)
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
