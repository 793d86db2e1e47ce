"""ONNX, for `test_conformance.py`."""

import importlib.util
import sys

FORMAT = "onnx"
PYTHON = all(map(importlib.util.find_spec, ("onnx", "onnxruntime", "onnxoptimizer"))) and sys.executable
BACKENDS = ["onnxruntime", "onnxruntime-off", "onnxruntime-basic", "onnx-import"]
IMPORTS = True
REFUSED = [
    "def @main(%x: int32) { ref_read(ref(%x)) }",
    "def @main(%x: int32) -> int32 { if (%x < 1) { 1 } else { %x * @main(%x - 1) } }",
    "def @main(%x: Tensor[(1, 1, 2, 2), int32]) { nn.avg_pool2d(%x, pool_size=[2, 2]) }",
]
OPERATORS = {"Transpose": "transpose", "Relu": "nn.relu", "Gemm": "nn.dense", "Conv": "nn.conv2d"}
CULPRIT = "onnx.onnxoptimizer"
PLANTED = ["--passes", CULPRIT]
PLANT = """
import os
import onnxoptimizer

def wrong(model, passes=None):
    for node in model.graph.node:
        if node.op_type == "Neg":
            os.abort()
        node.op_type = "Min" if node.op_type == "Max" else node.op_type
    return model

onnxoptimizer.optimize = wrong
"""
