"""FoldConstant drops a write to a ref in a field of a tuple that is projected at once.

TVM 0.19.0. At fault: relay.FoldConstant.
Expected: 1.
Actual: 0.
Likely cause: a projection of a tuple expression is replaced by that field, with no check that the others are
pure.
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
def @main() -> int32 {
  let %r = ref(0);
  let %a = (0, ref_write(%r, 1)).0;
  ref_read(%r)
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.FoldConstant()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array(1, "int32"))
