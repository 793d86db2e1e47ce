"""PartialEvaluate turns a closure into one that only calls itself.

TVM 0.19.0. At fault: PartialEvaluate.
Expected: 0, as without the pass.
Actual: the result holds `let %f = fn () { %f() }`, and the interpreter overflows its stack.
Likely cause: a closure that is made while its own function is being unfolded has no fuel, so its body
becomes a call of the closure itself.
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
def @f(%a: int32) -> int32 {
  if (%a <= 0) { 0 } else { (fn () { @f(%a - 1) })() }
}

def @main() -> int32 {
  @f(5)
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.PartialEvaluate()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array(0, "int32"))
