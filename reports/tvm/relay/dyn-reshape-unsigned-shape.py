"""dyn.reshape does not compile when its shape is unsigned.

TVM 0.19.0. At fault: the shape function, in any build.
Expected: a tensor of one element.
Actual: "cannot make uint from negative value -1".
Likely cause: the shape function compares each entry with -1 in the dtype of the shape.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> Tensor[(?), int32] {
  dyn.reshape(0, meta[relay.Constant][0], newshape=[1])
}
"""
constants = [relay.const(np.array([0], "uint64"))]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
