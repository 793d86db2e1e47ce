"""A `QuantizeLinear` is changed from int8 to uint8, but keeps its `output_dtype`.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQS8ToU8Transformer.
Expected: no error, since the model is valid.
Actual: output_dtype INT8 does not match y_zero_point type UINT8.
Likely cause: the transformer does not know that attribute.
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
   opset_import: ["" : 26]
>
main (int8[1,1] in0) => (float[?,?] v7) {
   v1 = Constant <value: tensor = float {0}> ()
   v2 = Constant <value: tensor = int8 {0}> ()
   v3 = DequantizeLinear (in0, v1, v2)
   v4 = Constant <value: tensor = int64[2] {1,-1}> ()
   v5 = Constant <value: tensor = int64[2] {4,2}> ()
   v6 = Constant <value: tensor = int64[2] {0,1}> ()
   v7 = Slice (v3, v4, v5, v6)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([[0]], "int8")})
