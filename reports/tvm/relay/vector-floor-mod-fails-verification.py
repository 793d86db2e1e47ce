"""floor_mod on a vector of signed integers gives LLVM IR that does not verify.

TVM 0.19.0. At fault: LLVM code generation, in any build.
Expected: [0, 0].
Actual: "location of #dbg_declare must be a pointer or int".
Likely cause: debug information is declared for a let of vector type. This was seen with LLVM 22; an older
LLVM may not check it.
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
def @main() -> Tensor[(2), int32] {
  floor_mod(meta[relay.Constant][0], 1)
}
"""
constants = [relay.const(np.array([0, 0], "int32"))]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array([0, 0], "int32"))
