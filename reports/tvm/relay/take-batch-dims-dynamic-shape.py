"""take with batch_dims does not compile when a batch dimension is dynamic.

TVM 0.19.0. At fault: topi::take, in any build.
Expected: the gathered tensor.
Actual: "a.shape[0] should be equal to indices.shape[0] (1 vs. 93870981229184)", with a number that varies.
Likely cause: a symbolic size is read as if it were a constant.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(?), int32]) -> Tensor[(1, 1), float32] {
  take(meta[relay.Constant][0], %x, axis=2, batch_dims=1)
}
"""
constants = [relay.const(np.array([[[-0.0]]], "float32"))]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([0], "int32"))
