"""A `MatMul` by quantized weights in a `Loop` no longer loads if their scale is a constant of the outer
graph.

onnxruntime 1.32.0, onnx 1.24.0. Rule: QDQSelectorActionTransformer.
Expected: no error, since the model is valid.
Actual: TransposeDQWeightsForMatMulNBits Missing required scale: c2 for node: DequantizeLinear.
Likely cause: the match sees the outer graph's constants, and the rewrite looks only among those of the body.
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
   ir_version: 8,
   opset_import: ["" : 18]
>
main (uint8[s1,1] in0, uint8 in1) => (uint8[v42_0,v42_1] v42, uint8 v43)
   <uint8[1,1] c1 =  {0}, float c2 =  {1}, uint8 c3 =  {1}, float[1,1] c4 =  {0}, float c5 =  {-1}, float c6 =  {0}, float c7 =  {255}, bool c10 =  {0}, uint8[] v32, uint8[] v33, float[1,1] v34, float[1,1] v35, float[1,1] v36, float[1,1] v37, float[1,1] v38, float[1,1] v39, float[1,1] v40, uint8[1,1] v41>
{
   v32, v33 = Loop ("", c10, in0, in1) <body: graph = body_1 (int64 v9, bool v10, uint8[1,1] v11, uint8 v12) => (bool v29, uint8[1,1] v30, uint8 v31)
      <bool c8 =  {0}, uint8 c9 =  {0}, float[1,1] v13, float[1,1] v14, float[1,1] v15, float[1,1] v16, float[1,1] v17, float[1,1] v18, float[1,1] v19, uint8[1,1] v20>
{
      v13 = DequantizeLinear (c1, c2, c3)
      v14 = Transpose <perm: ints = [1, 0]> (v13)
      v15 = MatMul (c4, v14)
      v16 = Div (v15, c2)
      v17 = Round (v16)
      v18 = Add (v17, c5)
      v19 = Clip (v18, c6, c7)
      v20 = Cast <to: int = 2> (v19)
      v29 = Identity (c8)
      v30 = Identity (v20)
      v31 = Identity (c9)
   }>
   v34 = DequantizeLinear (c1, c2, c3)
   v35 = Transpose <perm: ints = [1, 0]> (v34)
   v36 = MatMul (c4, v35)
   v37 = Div (v36, c2)
   v38 = Round (v37)
   v39 = Add (v38, c5)
   v40 = Clip (v39, c6, c7)
   v41 = Cast <to: int = 2> (v40)
   v42 = Identity (v41)
   v43 = Identity (v33)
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
result = session.run(None, {"in0": np.array([[0]], "uint8"), "in1": np.array(0, "uint8")})
