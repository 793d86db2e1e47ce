"""A `Shape` whose `end` is past the rank makes a pass read past its sizes.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_shape_op.
Expected: no error, since the model is valid.
Actual: the process died with SIGSEGV.
Likely cause: start and end are not clamped.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 17]
>
main () => (int32[0] v4)
   <float c1 =  {0}, int64[0] v3>
{
   v3 = Shape <start: int = 1, end: int = 9> (c1)
   v4 = Cast <to: int = 6> (v3)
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
