"""PartialEvaluate changes the order in which ref_write evaluates its operands.

TVM 0.19.0. At fault: PartialEvaluate.
Expected: 0, as without the pass.
Actual: 1: the value goes to another cell.
Likely cause: the pass visits the reference before the value; ToANormalForm, and so the interpreter, visits
the value first.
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
  let %first = ref(0);
  let %r = ref(%first);
  ref_write(ref_read(%r), (
    ref_write(%r, ref(0));
    1
  ));
  ref_read(%first)
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.PartialEvaluate()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array(0, "int32"))
