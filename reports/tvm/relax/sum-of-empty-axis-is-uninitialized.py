"""A reduction over a symbolic axis of size 0 returns uninitialized memory.

TVM 0.27.0.post1. Build: relax.
Expected: 1, as for a static shape (0,).
Actual: whatever the output buffer held.
Likely cause: the init statement is inside the reduction loop, which never runs. sum and matmul are alike.
"""

from typing import TypeVar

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


d_1 = TypeVar("d_1")


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((d_1,), dtype="int32")) -> R.Tensor((), dtype="int32"):
        t2 = R.prod(v_x, axis=None, keepdims=False)
        return t2


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.zeros((0,), "int32")))
check(result, np.array(1, "int32"))
