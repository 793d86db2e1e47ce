"""Folding a `Pad` into `AveragePool` makes it count its own padding too.

onnxoptimizer 0.4.2, onnx 1.24.0. Rule: fuse_pad_into_pool.
Expected: 0.5 at result[0, 0, 1, 0].
Actual: 0.11111111.
Likely cause: count_include_pad is set although the pool had pads that it did not count.
"""

import os

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


# This has to come before anything imports ONNX Runtime.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxoptimizer

model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 12]
>
main () => (float[1,1,4,4] v4)
   <float[1,1,1,1] v1, int64[8] v2, float[1,1,2,2] v3>
{
   [Constant_1] v1 = Constant <value: tensor = float[1,1,1,1] {1}> ()
   [Constant_2] v2 = Constant <value: tensor = int64[8] {0,0,1,0,0,0,0,1}> ()
   [Pad_3] v3 = Pad (v1, v2)
   [AveragePool_4] v4 = AveragePool <kernel_shape: ints = [3, 3], strides: ints = [1, 1], pads: ints = [2, 2, 2, 2]> (v3)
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
session = ReferenceEvaluator(model)


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({})
check(
    result[0],
    np.array(
        [[[[0.0, 0.0, 0.0, 0.0], [0.5, 0.25, 0.25, 0.0], [0.5, 0.25, 0.25, 0.0], [1.0, 0.5, 0.5, 0.0]]]],
        "float32",
    ),
    [
        [
            [
                [1.7e-44, 8.49e-45, 8.49e-45, 1.7e-44],
                [6.62e-07, 3.31e-07, 3.31e-07, 8.49e-45],
                [6.62e-07, 3.31e-07, 3.31e-07, 8.49e-45],
                [1.32e-06, 6.62e-07, 6.62e-07, 1.7e-44],
            ]
        ]
    ],
)
