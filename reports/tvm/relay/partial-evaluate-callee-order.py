"""PartialEvaluate evaluates a callee before its arguments.

TVM 0.19.0. At fault: PartialEvaluate.
Expected: 1, as without the pass.
Actual: 0.
Likely cause: the pass visits the callee first; ToANormalForm, and so the interpreter, visits it last.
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
  let %r = ref(fn (%a: ()) { 0 });
  ref_read(%r)(ref_write(%r, fn (%b: ()) { 1 }))
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.PartialEvaluate()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array(1, "int32"))
