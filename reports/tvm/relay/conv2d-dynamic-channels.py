"""nn.conv2d with a dynamic number of channels type-checks, but crashes the schedule.

TVM 0.19.0. At fault: the x86 schedule, in any build.
Expected: the convolution, or an error that says it is not supported.
Actual: "Invalid type of axis: SizeVar".
Likely cause: the schedule splits the channels without checking that their number is static.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(1, ?, 1, 1), int32]) -> Tensor[(1, 1, 1, 1), int32] {
  nn.conv2d(%x, %x)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([[[[0]]]], "int32"))
