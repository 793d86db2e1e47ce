"""The fused QGemm over an empty axis gives garbage in place of the zero point.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: 4 everywhere.
Actual: whatever the memory held.
Likely cause: a product over an empty axis never writes its output. If the script passes, run it with
MALLOC_PERTURB_=85.
"""

import os

import numpy as np
import onnx


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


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
   ir_version: 6,
   opset_import: ["" : 11]
>
main (int8[0,d0] in0, int8 c2, int8 c5) => (int8[d0,?] v7)
   <int8 c2 =  {4}, int8[0,3] c3 =  {}, int8 c5 =  {3}, float c6 =  {7.3}, int8 c7 =  {4}>
{
   v1 = Constant <value: tensor = float {0.25}> ()
   v2 = DequantizeLinear (in0, v1, c2)
   v3 = Constant <value: tensor = float {0.125}> ()
   v4 = DequantizeLinear (c3, v3, c5)
   v6 = Gemm <alpha: float = 2, transA: int = 1> (v2, v4)
   v7 = QuantizeLinear (v6, c6, c7)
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
result = session.run(None, {"in0": np.zeros((0, 2), "int8")})
check(result[0], np.array([[4, 4, 4], [4, 4, 4]], "int8"))
