"""The VM overwrites or frees a variable that a clause of a match returns, even if the clause is not taken.

TVM 0.19.0. At fault: the virtual machine.
Expected: 0, as on the interpreter.
Actual: 1. In other programs a kernel gets a null tensor.
Likely cause: the result of the match shares the register of %x, which the other clauses then write.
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
    assert np.all(same | close), f"expected {expected.tolist()}, got {actual.tolist()}"


def data(type_name, index, *fields):
    constructor = mod[mod.get_global_type_var(type_name)].constructors[index]
    return tvm.runtime.container.ADT(constructor.tag, fields)


TEXT = """#[version = "0.0.5"]
type T5 { T5a, T5b(int32, int32, T5, T5), T5c }

def @main(%x: int32, %y: T5) -> int32 {
  match (match (%y) {
    T5a => 0,
    T5c => %x,
    _ => 1,
  }) {
    _ => %x,
  }
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(
    np.array(0, "int32"),
    data(
        "T5",
        1,
        tvm.nd.array(np.array(0, "int32")),
        tvm.nd.array(np.array(0, "int32")),
        data("T5", 0),
        data("T5", 0),
    ),
)
check(result, np.array(0, "int32"))
