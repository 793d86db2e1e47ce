"""The VM compiler crashes on subtracting the least int32.

TVM 0.19.0. At fault: the virtual machine.
Expected: 2147483647.
Actual: "Literal value 2147483648 exceeds maximum of int32".
Likely cause: the arithmetic simplifier negates the constant.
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
def @main(%x: int32) -> int32 {
  %x - (-2147483647 - 1)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(np.array(-1, "int32"))
check(result, np.array(2147483647, "int32"))
