"""A `Gather` from sizes that were reshaped to a matrix is folded as if they were still a vector.

onnxscript 0.7.2, onnx 1.24.0.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in rank: (1) vs (2).
Likely cause: the folder carries a vector's known elements through a `Reshape` to any rank.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 14]
>
main (float[?,1,1,1] in0) => (int64[?,?] v6)
   <int64[4] v1, int64[2] v2, int64[2,2] v3, int64[1] v4, int64[1,2] v5>
{
   v1 = Shape (in0)
   v2 = Constant <value: tensor = int64[2] {2,-1}> ()
   v3 = Reshape (v1, v2)
   v4 = Constant <value: tensor = int64[1] {1}> ()
   v5 = Gather <axis: int = 0> (v3, v4)
   v6 = Neg (v5)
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
