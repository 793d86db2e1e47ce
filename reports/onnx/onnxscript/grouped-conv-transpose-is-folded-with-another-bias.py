"""A `ConvTranspose` of constants with groups is folded with the first group's bias in every group.

onnxscript 0.7.2, onnxruntime 1.32.0, onnx 1.24.0. Rule: constant_folding.
Expected: [0, 0, 0, 5].
Actual: [0, 0, 0, 0].
Likely cause: it folds with `onnx.reference`, which gives the whole bias to each group.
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
   opset_import: ["" : 14]
>
main () => (float[1,4,1,1] v5) {
   v1 = Constant <value: tensor = float[1,4,1,1] {0,0,0,0}> ()
   v2 = Constant <value: tensor = float[4,2,2,2] {0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0}> ()
   v4 = Constant <value: tensor = float[4] {0,0,0,5}> ()
   v5 = ConvTranspose <group: int = 2, dilations: ints = [1, 1], pads: ints = [0, 1, 1, 0]> (v1, v2, v4)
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
check(result[0], np.array([[[[0.0]], [[0.0]], [[0.0]], [[5.0]]]], "float32"))
