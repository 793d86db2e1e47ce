"""A node that leaves out an optional attribute raises an assertion.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_consecutive_log_softmax.
Expected: no error, since the model is valid.
Actual: RuntimeError: ir.h:273: find: Assertion `!required || it != values_.end()` failed: ir.h:277: find:
required undefined attribute 'axis'.
Likely cause: the pass reads it as a required one.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 21]
>
main () => (float[1] v3)
   <float[1] v1, float[1] v2>
{
   [Constant_1] v1 = Constant <value: tensor = float[1] {-0}> ()
   [Softmax_2] v2 = Softmax (v1)
   [Log_3] v3 = Log (v2)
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
