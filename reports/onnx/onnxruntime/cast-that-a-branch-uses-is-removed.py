"""A `Cast` there and back is removed although a branch uses its result.

onnxruntime 1.32.0, onnx 1.24.0. Rule: NoopElimination.
Expected: no error, since the model is valid.
Actual: op_kernel_context.h:45 const T* onnxruntime::OpKernelContext::Input(int) const [with T =
onnxruntime::Tensor] Missing Input: v3.
Likely cause: once the Div by 1 is gone the two casts cancel, and the use inside the subgraph is not renamed.
"""

import os

import numpy as np
import onnx

# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime


def load(model, level, save_to=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = save_to
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 12]
>
main (uint8 in0, bool in1) => (uint8 v9)
   <int32 c1 =  {1}, int32 v1, int32 v2, uint8 v3, uint8 v8>
{
   [Cast_1] v1 = Cast <to: int = 6> (in0)
   [Div_2] v2 = Div (v1, c1)
   [Cast_3] v3 = Cast <to: int = 2> (v2)
   [If_4] v8 = If (in1) <then_branch: graph = then_branch_4 () => (uint8 v7)
      <int32 c2 =  {0}, int32 v4, int32 v5, uint8 v6>
{
      [Cast_5] v4 = Cast <to: int = 6> (v3)
      [Sub_6] v5 = Sub (c2, v4)
      [Cast_7] v6 = Cast <to: int = 2> (v5)
      [Identity_8] v7 = Identity (v6)
   }, else_branch: graph = else_branch_8 () => (uint8 v4) {
      [Identity_9] v4 = Identity (in0)
   }>
   [Identity_10] v9 = Identity (v8)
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
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array(0, "uint8"), "in1": np.array(True, "bool")})
