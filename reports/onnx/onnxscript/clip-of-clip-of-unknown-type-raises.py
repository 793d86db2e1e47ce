"""Two `Clip`s raise if the type of their input is not known.

onnxscript 0.7.2, onnx 1.24.0. Rule: FuseSuccessiveClip.
Expected: no error, since the model is valid.
Actual: AttributeError: 'NoneType' object has no attribute 'numpy'.
Likely cause: the rule reads the dtype without a check.
"""

import os

import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxscript

model = onnx.parser.parse_model("""
<
   ir_version: 10,
   opset_import: ["" : 22, "local" : 1]
>
main () => (int32 v16)
   <int32 c9 =  {0}>
{
   v16 = local.f0 (c9)
}
<
  domain: "local",
  opset_import: ["" : 22,"local" : 1]
>
f0 (v1) => (v15)
{
   v7 = Constant <value: tensor = int64 {9223372036854775807}> ()
   v8 = Constant <value: tensor = bool {0}> ()
   v9 = Loop (v7, v8, v1) <body: graph = body_3 (int64 v2, bool v3, int32 v4) => (bool v5, int32 v6) {
      v5 = Constant <value: tensor = bool {0}> ()
      v6 = Constant <value: tensor = int32 {0}> ()
   }>
   v10 = Constant <value: tensor = int32 {-2}> ()
   v11 = Constant <value: tensor = int32 {1}> ()
   v12 = Clip (v9, v10, v11)
   v13 = Constant <value: tensor = int32 {-1}> ()
   v14 = Constant <value: tensor = int32 {6}> ()
   v15 = Clip (v12, v13, v14)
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
