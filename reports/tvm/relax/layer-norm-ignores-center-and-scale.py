"""layer_norm ignores center=False and scale=False.

TVM 0.27.0.post1. Build: relax.
Expected: [0], since beta is switched off.
Actual: [1]: beta is added all the same.
Likely cause: the legalization never reads the two attributes.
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
    def main() -> R.Tensor((1,), dtype="float32"):
        t1 = R.nn.layer_norm(
            R.const([0.0], "float32"),
            R.const([0.0], "float32"),
            R.const([1.0], "float32"),
            axes=[-1],
            epsilon=1.0000000000000001e-05,
            center=False,
            scale=True,
        )
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array([0.0], "float32"))
