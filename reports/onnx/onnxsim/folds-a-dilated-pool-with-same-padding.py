"""A dilated pool with `auto_pad` gives too small a result.

onnxsim 0.8.1, onnx 1.24.0. Rule: constant_folding.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 2: (0) vs (1).
Likely cause: the padding is worked out from the kernel without its dilation.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxsim

model = onnx.parser.parse_model("""
<
   ir_version: 12,
   opset_import: ["" : 24]
>
main () => (float[1,1,1,1] v1)
   <float[1,1,1,1] c1 =  {0}>
{
   [MaxPool_1] v1 = MaxPool <kernel_shape: ints = [2, 2], dilations: ints = [2, 2], auto_pad: string = "SAME_LOWER"> (c1)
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
