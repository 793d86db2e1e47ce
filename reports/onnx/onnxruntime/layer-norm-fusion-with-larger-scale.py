"""LayerNormalization is fused although its scale stretches the input.

onnxruntime 1.32.0, onnx 1.24.0. Rule: LayerNormFusionL1.
Expected: a result of shape (1, 2).
Actual: the run fails.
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
   ir_version: 13,
   opset_import: ["" : 27]
>
main (double[1,1] in0, double[2] c5) => (double[1,2] v11)
   <double c2 =  {0}, double c4 =  {1}, double[2] c5 =  {0,0}, double[2] c6 =  {0,0}, int64[1] v1, double[1] v2, double[1,1] v3, double[1,1] v4, int64[1] v5, double[1] v6, double[1] v7, double[1] v8, double[1,1] v9, double[1,2] v10>
{
   [Constant_1] v1 = Constant <value: tensor = int64[1] {-1}> ()
   [ReduceMean_2] v2 = ReduceMean <keepdims: int = 0> (in0, v1)
   [Sub_3] v3 = Sub (in0, v2)
   [Pow_4] v4 = Pow (v3, c2)
   [Constant_5] v5 = Constant <value: tensor = int64[1] {-1}> ()
   [ReduceMean_6] v6 = ReduceMean <keepdims: int = 0> (v4, v5)
   [Add_7] v7 = Add (c4, v6)
   [Sqrt_8] v8 = Sqrt (v7)
   [Div_9] v9 = Div (v3, v8)
   [Mul_10] v10 = Mul (v9, c5)
   [Add_11] v11 = Add (c6, v10)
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
result = session.run(None, {"in0": np.array([[0.0]], "float64")})
