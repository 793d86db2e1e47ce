"""Pooling in NHWC does not compile when the number of channels is dynamic.

TVM 0.19.0. At fault: the interpreter.
Expected: a tensor.
Actual: "SizeVar has no attribute value".
Likely cause: the schedule takes the last axis to have a constant size.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(1, 1, ?, ?), int32]) -> Tensor[(1, 1, ?, ?), int32] {
  nn.max_pool2d(%x, pool_size=[2, 3], strides=[2, 2], layout="NHWC", ceil_mode=True)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([[[[0]]]], "int32"))
