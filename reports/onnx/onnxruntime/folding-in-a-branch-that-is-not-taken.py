"""A model no longer loads if folding gives a negative size in a branch that is never taken. Arguable: the
branch could not run.

onnxruntime 1.32.0, onnx 1.24.0. Rule: ConstantFolding.
Expected: the result of the other branch, as with no optimizations.
Actual: [ShapeInferenceError] shape input tensor must have non-negative elements.
Likely cause: shapes are inferred again after folding, in both branches.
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
   ir_version: 6,
   opset_import: ["" : 11]
>
main (int32[?] in0) => (int32[?] v6)
   <bool c3 =  {0}>
{
   v5 = If (c3) <then_branch: graph = then_branch_1 () => (int32[?] v4)
      <int32[1] c1 =  {0}, int32 c2 =  {1}>
{
      v1 = Sub (c1, c2)
      v2 = Cast <to: int = 7> (v1)
      v3 = ConstantOfShape <value: tensor = int32[1] {0}> (v2)
      v4 = Identity (v3)
   }, else_branch: graph = else_branch_5 () => (int32[?] v1) {
      v1 = Identity (in0)
   }>
   v6 = Identity (v5)
}
""")
onnx.checker.check_model(model, full_check=True)
session = load(model, "ORT_ENABLE_ALL")
result = session.run(None, {"in0": np.array([0], "int32")})
