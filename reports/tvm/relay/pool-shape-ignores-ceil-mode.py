"""Pooling with ceil_mode fails at run time on a dynamic shape.

TVM 0.19.0. At fault: the shape function, in any build.
Expected: the result that a static shape gives.
Actual: "pool_avg.shape[2] has an unsatisfied constraint".
Likely cause: the shape function ignores ceil_mode, so the output is allocated too small.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(1, 1, 1, ?), float32]) -> Tensor[(1, 1, 1, ?), float32] {
  nn.avg_pool2d(%x, pool_size=[2, 2], strides=[2, 2], ceil_mode=True)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([[[[0.0]]]], "float32"))
