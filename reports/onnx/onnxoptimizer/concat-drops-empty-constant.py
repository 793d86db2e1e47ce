"""An empty constant is dropped from a `Concat` although it has a length along the axis.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: eliminate_nop_with_unit.
Expected: a valid model with the same inputs and outputs.
Actual: Inferred shape and existing shape differ in dimension 2: (0) vs (1).
Likely cause: the pass counts elements, and does not look at the axis.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 8,
   opset_import: ["" : 18]
>
main () => (float[1,0,1] v1)
   <float[1,0,1] c1 =  {}, float[1,0,0] c2 =  {}>
{
   [Concat_1] v1 = Concat <axis: int = -1> (c1, c2)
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
