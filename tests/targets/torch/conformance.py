"""PyTorch, for `test_conformance.py`."""

import importlib.util
import sys

FORMAT = "torch"
PYTHON = importlib.util.find_spec("torch") and sys.executable
# Inductor's first graph is dear, so it is left to `test_stages.py`.
BACKENDS = ["torch-plain", "torch-dynamo", "torch-aot"]
IMPORTS = False
REFUSED = [
    "def @main(%x: uint32) { %x + %x }",
    "def @main(%x: int32) { ref(%x) }",
    "def @main(%x: Tensor[(1, 1, 2, 2), int32]) { nn.avg_pool2d(%x, pool_size=[2, 2]) }",
]
OPERATORS = {"permute": "transpose", "torch.relu": "nn.relu", "aten.mm.default": "nn.dense", "add_": "add"}
CULPRIT = "torch-plain"
PLANTED = ["--target", CULPRIT]
PLANT = """
import os
import torch

torch.maximum, torch.Tensor.maximum = torch.minimum, torch.Tensor.minimum
torch.neg = torch.Tensor.neg = torch.Tensor.neg_ = torch.Tensor.__neg__ = lambda x: os.abort()
"""
