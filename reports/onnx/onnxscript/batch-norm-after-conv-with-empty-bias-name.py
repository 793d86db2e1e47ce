"""A `BatchNormalization` after `Conv(x, w, "")` raises.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseBatchNormIntoConv.
Expected: no error, since the model is valid.
Actual: AttributeError: 'NoneType' object has no attribute 'is_initializer'.
Likely cause: the absent bias is taken for a value.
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
main (float[1,1,1,1] in0) => (float[1,1,1,1] v2, float[1] v3, float[1] v4)
   <float[1,1,1,1] c1 =  {0}, float[1] c2 =  {0}, float[1,1,1,1] v1>
{
   [Conv_1] v1 = Conv <kernel_shape: ints = [1, 1]> (in0, c1, "")
   [BatchNormalization_2] v2 = BatchNormalization <epsilon: float = 0.5> (v1, c2, c2, c2, c2)
   [Identity_3] v3 = Identity (c2)
   [Identity_4] v4 = Identity (c2)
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
