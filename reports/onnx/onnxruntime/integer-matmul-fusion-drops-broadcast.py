"""Fusing `MatMulInteger` with its scales loses sizes that a scale added.

onnxruntime 1.32.0, onnx 1.24.0. Rule: MatMulIntegerToFloatFusion.
Expected: shape (2, 2).
Actual: shape (2, 1).
Likely cause: the scales are not checked against the shape of the product.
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
   ir_version: 10,
   opset_import: ["" : 21]
>
main (uint8[2,2] in0, float[2] in1) => (float[v8_0,v8_1] v8)
   <float c1 =  {0}, uint8[2,1] c3 =  {0,0}, uint8 c5 =  {0}, uint8 c6 =  {0}>
{
   [Mul_1] v1 = Mul (c1, in1)
   [MatMulInteger_2] v6 = MatMulInteger (in0, c3, c5, c6)
   [Cast_3] v7 = Cast <to: int = 1> (v6)
   [Mul_4] v8 = Mul (v1, v7)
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
result = session.run(
    None, {"in0": np.array([[0, 0], [0, 0]], "uint8"), "in1": np.array([0.0, 0.0], "float32")}
)
check(result[0], np.array([[0.0, 0.0], [0.0, 0.0]], "float32"))
