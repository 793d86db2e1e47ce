"""DeadCodeElimination drops a write that is the first value of an unused ref.

TVM 0.19.0. At fault: relay.DeadCodeElimination.
Expected: 1.
Actual: 0.
Likely cause: making a ref counts as pure, whatever its operand does.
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
def @main() -> float32 {
  let %r = ref(0f);
  let %s = ref(ref_write(%r, 1f));
  ref_read(%r)
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.DeadCodeElimination()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array(1.0, "float32"))
