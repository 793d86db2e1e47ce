"""bitwise_not does not compile for a dynamic shape.

TVM 0.19.0. At fault: the shape function, in any build.
Expected: the inverted tensor.
Actual: "missing a required argument: 'ndim'".
Likely cause: the operator is registered with the binary operators' shape function.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(?), bool]) -> Tensor[(?), bool] {
  bitwise_not(%x)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([False], "bool"))
