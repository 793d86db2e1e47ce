"""A `Pad` before a `Conv` raises at opset 10.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseConvPad.
Expected: no error, since the model is valid.
Actual: PassError: An error occurred when running the '<onnx_ir.passes.PassManager object at 0x7fe0485d6950>'
pass after the following passes: ['<onnx_ir.passes.common.inliner.InlinePass object at 0x7fe0477cf.
Likely cause: the rule reads the pads as an input, where they are an attribute.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 5,
   opset_import: ["" : 10]
>
main (float[1,1,1,1] in0) => (float[1,1,2,1] v2)
   <float[1,1,1,1] c1 =  {0}, float[1,1,3,2] v1>
{
   v1 = Pad <pads: ints = [0, 0, 1, 0, 0, 0, 1, 1], mode: string = "constant"> (in0)
   v2 = Conv <strides: ints = [2, 2], dilations: ints = [1, 1], group: int = 1, kernel_shape: ints = [1, 1]> (v1, c1)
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
