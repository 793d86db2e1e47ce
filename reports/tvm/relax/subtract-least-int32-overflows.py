"""Subtracting the least int32 from a negative number gives a wrong result.

TVM 0.27.0.post1. Build: relax-stock.
Expected: -4 - -2147483648 = 2147483644, which does not overflow.
Actual: -4. It is right at opt-level 0.
Likely cause: x - c is simplified to x + -c. Here -c wraps to c, and the sum overflows in an add that LLVM is
told cannot.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    if isinstance(expected, tuple):
        assert len(actual) == len(expected), f"expected {len(expected)} values, got {len(actual)}"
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
        t1 = R.subtract(R.const(-4, "int32"), R.const(-2147483648, "int32"))
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array(2147483644, "int32"))
