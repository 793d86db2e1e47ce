"""nn.conv2d with a single padding type-checks, but does not compile.

TVM 0.19.0. At fault: the operator strategy, in any build.
Expected: that padding on all four sides, as the attribute is documented.
Actual: "Size of padding can only be 2 or 4".
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"


def check(actual, expected, rounding=0):
    actual = actual.numpy()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | np.isinf(rounding)
    close = np.abs(actual.astype("float64") - expected) < rounding
    assert np.all(same | close), f"expected {expected}, got {actual}"


TEXT = """#[version = "0.0.5"]
def @main() -> Tensor[(1, 1, 2, 2), float32] {
  nn.conv2d(meta[relay.Constant][0], meta[relay.Constant][0], strides=[2, 2], padding=[1])
}
"""
constants = [relay.const(np.array([[[[0.0]]]], "float32"))]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array([[[[0.0, 0.0], [0.0, 0.0]]]], "float32"))
