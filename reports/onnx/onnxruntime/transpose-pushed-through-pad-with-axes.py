"""A `Transpose` is pushed through a `Pad` that has `axes`, and the run fails.

onnxruntime 1.32.0, onnx 1.24.0. Rule: TransposeOptimizer.
Expected: no error, since the model is valid.
Actual: indices element out of data bounds, idx=3 must be within the inclusive range [-2,1].
Likely cause: the pads are permuted as if they covered every axis.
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
   ir_version: 9,
   opset_import: ["" : 20]
>
main (float[2,2,2,2] in0) => (float[2,2,2,3] v3)
   <int64[2] c1 =  {1,0}, int64[1] c2 =  {0}>
{
   [Transpose_1] v1 = Transpose <perm: ints = [3, 2, 1, 0]> (in0)
   [Pad_2] v2 = Pad <mode: string = "constant"> (v1, c1, "", c2)
   [Transpose_3] v3 = Transpose <perm: ints = [3, 2, 1, 0]> (v2)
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
session = load(model, "ORT_ENABLE_EXTENDED")
result = session.run(
    None,
    {
        "in0": np.array(
            [
                [[[0.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, 0.0]]],
                [[[0.0, 0.0], [0.0, 0.0]], [[0.0, 0.0], [0.0, 0.0]]],
            ],
            "float32",
        )
    },
)
