"""nn.dense of integers does not compile for a dynamic shape.

TVM 0.19.0. At fault: the interpreter.
Expected: [[0]].
Actual: "data type does not match content type float32 vs int32".
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(1, ?), int32]) -> Tensor[(1, 1), int32] {
  nn.dense(%x, %x, units=None)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([[0]], "int32"))
