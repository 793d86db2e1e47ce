"""The VM compiler makes an ill-typed module of a local function that mentions a type parameter.

TVM 0.19.0. At fault: the virtual machine.
Expected: 0, as on the interpreter.
Actual: "`fn (A) -> ()` does not match `fn [A]() -> fn (A) -> ()`".
Likely cause: lambda lifting wraps the function to bind its free type variables, but calls the wrapper only
if it captures values too.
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
def @f[A]() -> int32 {
  let %g = fn (%a: A) { () };
  0
}

def @main() -> int32 {
  @f()
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main()
check(result, np.array(0, "int32"))
