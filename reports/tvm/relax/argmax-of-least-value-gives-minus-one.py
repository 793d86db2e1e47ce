"""argmax gives -1 when every element is the least value of its dtype, such as an unsigned 0.

TVM 0.27.0.post1. Any build.
Expected: 0.
Actual: -1. argmin of the greatest value is alike.
Likely cause: the reduction starts from that value and the index -1, and a tie keeps the lower index.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    if isinstance(expected, tuple):
        for each in zip(actual, expected, slack or [0] * len(expected), strict=True):
            check(*each)
        return
    actual = actual if isinstance(actual, np.ndarray) else actual.numpy()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert same.all(), f"expected {expected}, got {actual}"


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        t1 = R.argmax(R.const([0], "uint32"), axis=None, keepdims=False)
        t2 = R.astype(t1, dtype="int32")
        return t2


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array(0, "int32"))
