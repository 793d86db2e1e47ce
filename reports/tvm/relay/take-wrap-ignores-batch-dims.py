"""take with mode="wrap" and batch_dims does not compile.

TVM 0.19.0. At fault: topi::take, in any build.
Expected: the gathered tensor.
Actual: "Tensor dimension mismatch in read".
Likely cause: only the code for mode="clip" handles batch_dims.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> Tensor[(1, 1), int32] {
  take(meta[relay.Constant][0], meta[relay.Constant][1], axis=1, mode="wrap", batch_dims=1)
}
"""
constants = [relay.const(np.array([[[0]]], "int32")), relay.const(np.array([0], "int32"))]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
