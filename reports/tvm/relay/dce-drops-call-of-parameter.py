"""DeadCodeElimination drops an unused call of a recursive function that writes to a ref.

TVM 0.19.0. At fault: DeadCodeElimination.
Expected: -53, as without the pass.
Actual: 0.
Likely cause: a function that mentions itself is taken to be pure, even if it writes, or calls a parameter
that does.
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
def @main() -> int32 {
  let %r = ref(0);
  let %f = fn (%g: fn () -> ()) -> () {
    if (False) { %f(%g) } else { %g() }
  };
  %f(fn () { ref_write(%r, -53) });
  ref_read(%r)
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.DeadCodeElimination()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array(-53, "int32"))
