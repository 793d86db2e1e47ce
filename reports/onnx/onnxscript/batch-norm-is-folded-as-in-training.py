"""Before opset 14, a `BatchNormalization` of constants is folded with the statistics of its input mixed in.

onnxscript 0.7.2, onnxruntime 1.32.0, onnx 1.24.0. Rule: constant_folding.
Expected: -2.828427 at result.0[0, 0].
Actual: -2.5455844.
Likely cause: the folder uses ONNX's reference evaluator, which takes the default momentum for a sign of
training.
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
main () => (float[1,1] v1, float[1] v2, float[1] v3)
   <float[1,1] c1 =  {0}, float[1] c2 =  {1}, float[1] c3 =  {0}, float[1] c4 =  {1}, float[1] c5 =  {0}>
{
   [BatchNormalization_1] v1 = BatchNormalization <epsilon: float = 0.125> (c1, c2, c3, c4, c5)
   [Identity_2] v2 = Identity (c4)
   [Identity_3] v3 = Identity (c5)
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
check(result[0], np.array([[-2.828427]], "float32"), [[3.13e-06]])
check(result[1], np.array([1.0], "float32"))
check(result[2], np.array([0.0], "float32"))
