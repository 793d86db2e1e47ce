"""Two `Transpose`s with no `perm` raise an assertion.

onnxsim 0.8.1, onnx 1.24.0. Rule: fuse_consecutive_transposes.
Expected: no error, since the model is valid.
Actual: RuntimeError: pass.h:332: tryReplacingAllUsesWith: Assertion `oldNode->outputs().size() ==
newNode->outputs().size()` failed.
Likely cause: the result is replaced by the node behind the input, which for a graph's input has several
outputs.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 13,
   opset_import: ["" : 27]
>
main () => (float v3, int32 v4)
   <int32 c1 =  {0}, float c2 =  {0}>
{
   v1 = Transpose (c1)
   v2 = Transpose (v1)
   v3 = Identity (c2)
   v4 = Identity (v2)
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
