"""erf on float64 is right to only seven digits.

TVM 0.19.0. At fault: the virtual machine.
Expected: erf(1) = 0.8427007929497149.
Actual: 0.8427007794380188.
Likely cause: the LLVM lowering uses a polynomial that was fitted for float32, whatever the dtype.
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
    assert np.all(same | close), f"expected {expected.tolist()}, got {actual.tolist()}"


TEXT = """#[version = "0.0.5"]
def @main() -> float64 {
  erf(1f64)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main()
check(result, np.array(0.8427007929497149, "float64"), rounding=3.25e-15)
