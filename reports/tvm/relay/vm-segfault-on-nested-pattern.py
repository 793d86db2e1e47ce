"""The VM segfaults in a clause that two failed tests of a nested pattern lead to.

TVM 0.19.0. At fault: the virtual machine.
Expected: the value of the last clause, as on the interpreter.
Actual: SIGSEGV.
Likely cause: the clause is compiled once for each failed test, and every copy reads the first copy's
registers.
"""

import os

import numpy as np
import tvm
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"


def check(actual, expected, rounding=0):
    actual = actual.numpy()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | np.isinf(rounding)
    close = np.abs(actual.astype("float64") - expected) < rounding
    assert np.all(same | close), f"expected {expected}, got {actual}"


def data(type_name, index, *fields):
    constructor = mod[mod.get_global_type_var(type_name)].constructors[index]
    return tvm.runtime.container.ADT(constructor.tag, fields)


TEXT = """#[version = "0.0.5"]
type T3 { T3a, T3c(int32, int32) }

def @main(%x: (T3, T3), %y: float32) -> float32 {
  match (%x) {
    (T3c(_, _), T3a) => 0f,
    _ => 0f - %y,
  }
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(
    (data("T3", 0), data("T3", 1, tvm.nd.array(np.array(0, "int32")), tvm.nd.array(np.array(0, "int32")))),
    np.array(0.0, "float32"),
)
check(result, np.array(0.0, "float32"))
