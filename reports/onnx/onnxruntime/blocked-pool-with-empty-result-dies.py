"""A pool in the blocked layout dies of SIGFPE when no window fits.

onnxruntime 1.32.0, onnx 1.24.0. Rule: NchwcTransformer.
Expected: no error, since the model is valid.
Actual: the process died with SIGFPE.
Likely cause: the NCHWc kernel divides by the size of an empty result.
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
   ir_version: 10,
   opset_import: ["" : 22]
>
main (float[1,16,u1,3] in0) => (float[1,16,u2,2] v1) {
   [AveragePool_1] v1 = AveragePool <kernel_shape: ints = [2, 2], ceil_mode: int = 0, count_include_pad: int = 0, strides: ints = [1, 1], dilations: ints = [1, 1], auto_pad: string = "VALID"> (in0)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(
    None,
    {
        "in0": np.array(
            [
                [
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                    [[0.0, 0.0, 0.0]],
                ]
            ],
            "float32",
        )
    },
)
