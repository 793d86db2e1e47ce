"""reshape with -2 in its new shape fails on a dynamic shape.

TVM 0.19.0. At fault: the interpreter.
Expected: [[0]].
Actual: a failed shape check or std::bad_alloc, since a size is left uninitialized.
Likely cause: the shape function copies the remaining sizes last, wherever the -2 stands.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(?), float32]) -> Tensor[(?, 1), float32] {
  reshape(%x, newshape=[-2, 1])
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([0.0], "float32"))
