"""Quantizing a `Conv`'s bias inserts `Round` at opset 10, which lacks it.

onnxruntime 1.32.0, onnx 1.24.0. Rule: WeightBiasQuantization.
Expected: no error, since the model is valid.
Actual: InvalidGraph: [ONNXRuntimeError] : 10 : INVALID_GRAPH : This is an invalid model. In Node,
("Conv_2_bias_div_round", Round, "", -1) : ("Conv_2_bias_div": tensor(float),) -> ("Conv_2_bias_div_round": t.
Likely cause: the transformer does not read the opset.
"""

import os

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
   ir_version: 5,
   opset_import: ["" : 10]
>
main () => (uint8[1,1,1,1] v6)
   <uint8[1,1,1,1] c1 =  {0}, float c2 =  {0}, uint8 c3 =  {0}, float[1,1,1,1] c4 =  {0}, float[1] c5 =  {0}, float c6 =  {1}, uint8 c7 =  {0}>
{
   [DequantizeLinear_1] v1 = DequantizeLinear (c1, c2, c3)
   [Conv_2] v4 = Conv <strides: ints = [1, 1], dilations: ints = [1, 1], auto_pad: string = "VALID", group: int = 1> (v1, c4, c5)
   [QuantizeLinear_3] v5 = QuantizeLinear (v4, c6, c7)
   [Identity_4] v6 = Identity (v5)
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
result = session.run(None, {})
