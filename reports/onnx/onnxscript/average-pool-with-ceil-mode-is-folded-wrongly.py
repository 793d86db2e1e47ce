"""An `AveragePool` with `ceil_mode` is folded with the places past its padding counted.

onnxscript 0.7.2, onnxruntime 1.32.0, onnx 1.24.0. Rule: constant_folding.
Expected: 1.0 at result[0, 0, 0, 0].
Actual: 0.16666667.
Likely cause: the folder uses ONNX's reference evaluator, which pads the input out to whole windows.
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
import onnxscript


def load(model, level, save_to=""):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.intra_op_num_threads = 1
    options.optimized_model_filepath = save_to
    return onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])


model = onnx.parser.parse_model("""
<
   ir_version: 7,
   opset_import: ["" : 13]
>
main () => (float[v2_0,v2_1,v2_2,v2_3] v2)
   <float[1,1,1,1] v1>
{
   [Constant_1] v1 = Constant <value: tensor = float[1,1,1,1] {1}> ()
   [AveragePool_2] v2 = AveragePool <kernel_shape: ints = [2, 3], ceil_mode: int = 1, count_include_pad: int = 1, strides: ints = [2, 3]> (v1)
}
""")
onnx.checker.check_model(model, full_check=True)
model = onnxscript.optimizer.optimize(model)
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_DISABLE_ALL")


def run(feeds):
    taken = {each.name for each in model.graph.input}
    return session.run(None, {name: value for name, value in feeds.items() if name in taken})


result = run({})
check(result[0], np.array([[[[1.0]]]], "float32"), [[[[9.63e-07]]]])
