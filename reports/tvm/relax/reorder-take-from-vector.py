"""ReorderTakeAfterMatmul gives a wrong result, or crashes, when the elements are taken from a vector.

TVM 0.27.0.post1. Pass: relax.ReorderTakeAfterMatmul.
Expected: [[0, 0, 1]].
Actual: [[0, 0, 0]]. With other sizes, type inference fails.
Likely cause: the last axis of a vector is the one that is summed, so the take cannot move past the product.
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
    def main() -> R.Tensor((1, 3), dtype="float32"):
        t1 = R.take(R.const([1.0, 0.0, 0.0], "float32"), R.const([0, 0, 0], "int32"), axis=0, mode="clip")
        t2 = R.matmul(
            R.const([[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 1.0]]], "float32"), t1, out_dtype=None
        )
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderTakeAfterMatmul()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array([[0.0, 0.0, 1.0]], "float32"))
