"""Merging two `Slice`s whose steps are left out as `""` concatenates the absent inputs.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_consecutive_slices.
Expected: a valid model with the same inputs and outputs.
Actual: Input 0 expected to have type but instead is null.
Likely cause: the pass counts the inputs, and does not test whether they are there.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 14]
>
main () => (float[0,0,0] v9) {
   v1 = Constant <value: tensor = float[1,1,1] {0}> ()
   v2 = Constant <value: tensor = int64[1] {1}> ()
   v3 = Constant <value: tensor = int64[1] {1}> ()
   v4 = Constant <value: tensor = int64[1] {2}> ()
   v5 = Slice (v1, v2, v3, v4, "")
   v6 = Constant <value: tensor = int64[2] {1,1}> ()
   v7 = Constant <value: tensor = int64[2] {1,1}> ()
   v8 = Constant <value: tensor = int64[2] {0,1}> ()
   v9 = Slice (v5, v6, v7, v8, "")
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
model = onnxsim.simplify(model, certify=False)[0]
onnx.checker.check_model(model, full_check=True)
