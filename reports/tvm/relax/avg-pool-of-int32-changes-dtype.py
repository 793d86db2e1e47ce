"""avg_pool2d of an int32 tensor returns int64.

TVM 0.27.0.post1. Build: relax.
Expected: int32, the inferred type.
Actual: int64. Any use of the result fails the build.
Likely cause: topi's pooling divides by an int64 window size, and does not cast back.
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
    def main() -> R.Tensor((1, 1, 1, 1), dtype="int32"):
        t1 = R.nn.avg_pool2d(
            R.const([[[[0, 0]]]], "int32"),
            pool_size=[1, 2],
            strides=[1, 1],
            dilation=[1, 1],
            padding=[0, 0, 0, 0],
            ceil_mode=False,
            count_include_pad=False,
            layout="NCHW",
            out_layout="NCHW",
        )
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array([[[[0]]]], "int32"))
