"""SimplifiedLayerNormalization is fused although its scale stretches the input.

onnxruntime 1.32.0, onnx 1.24.0. Rule: SimplifiedLayerNormFusion.
Expected: no error, since the model is valid.
Actual: Scale and (optional) bias must match X.shape[axis:] or be NumPy-broadcastable to it. X.shape={1}
scale.shape={2} bias.shape={} and axis=0.
Likely cause: the fusion does not compare the two shapes.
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
   opset_import: ["" : 25]
>
main (float[1] in0) => (float[2] v10) {
   v1 = Constant <value: tensor = float {2}> ()
   v2 = Pow (in0, v1)
   v3 = Constant <value: tensor = int64[1] {-1}> ()
   v4 = ReduceMean <keepdims: int = 0> (v2, v3)
   v5 = Constant <value: tensor = float {1}> ()
   v6 = Add (v5, v4)
   v7 = Sqrt (v6)
   v8 = Div (in0, v7)
   v9 = Constant <value: tensor = float[2] {0,0}> ()
   v10 = Mul (v8, v9)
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
result = session.run(None, {"in0": np.array([0.0], "float32")})
