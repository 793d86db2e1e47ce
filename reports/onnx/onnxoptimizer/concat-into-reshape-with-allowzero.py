"""A computed size becomes -1 beside a 0 in a `Reshape` with `allowzero`.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_concat_into_reshape.
Expected: a valid model with the same inputs and outputs.
Actual: Invalid Target shape product of 0. Product cannot be 0 in combination with -1.
Likely cause: the pass does not look for a 0 among the other sizes.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 13,
   opset_import: ["" : 27]
>
main (float[u1,0] in0) => (float[u2,0,1] v7)
   <int64[2] v1, int64[1] v2, int64[1] v3, int64[1] v4, int64[1] v5, int64[3] v6>
{
   v1 = Shape (in0)
   v2 = Constant <value: tensor = int64[1] {-2}> ()
   v3 = Gather (v1, v2)
   v4 = Constant <value: tensor = int64[1] {0}> ()
   v5 = Constant <value: tensor = int64[1] {1}> ()
   v6 = Concat <axis: int = 0> (v3, v4, v5)
   v7 = Reshape <allowzero: int = 1> (in0, v6)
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
model = onnxoptimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
