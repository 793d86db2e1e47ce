"""DataflowUseInplaceCalls writes into a constant, so that the second run gives another result.

TVM 0.27.0.post1. Pass: DataflowUseInplaceCalls.
Expected: [1] on each run.
Actual: [1], then [2].
Likely cause: a variable that is bound to a constant is taken for a tensor that the block owns.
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
        v_a: R.Tensor((1,), dtype="float32") = R.const([0.0], "float32")
        t1 = R.add(R.const([1.0], "float32"), v_a)
        return t1


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.DataflowUseInplaceCalls()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array([1.0], "float32"))
result = vm["main"]()
check(result, np.array([1.0], "float32"))
