"""AdjustMatmulOrder drops the out_dtype of the products that it regroups, so they overflow.

TVM 0.27.0.post1. Pass: relax.AdjustMatmulOrder.
Expected: 503.
Actual: 247, the sum modulo 256. Other dtypes fail type inference.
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
    def main() -> R.Tensor((1, 1, 1), dtype="int32"):
        t1 = R.matmul(R.const([[[1]]], "uint8"), R.const([[[1, 1]]], "uint8"), out_dtype=None)
        t2 = R.matmul(t1, R.const([[[249], [254]]], "uint8"), out_dtype="int32")
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.AdjustMatmulOrder()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array([[[503]]], "int32"))
