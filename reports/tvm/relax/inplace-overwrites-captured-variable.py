"""DataflowUseInplaceCalls overwrites a variable that a local function returns.

TVM 0.27.0.post1. Pass: relax.DataflowUseInplaceCalls.
Expected: 1.
Actual: 0: the subtraction writes into the argument of main.
Likely cause: alias analysis does not see that a call may return what its callee captured.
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
    def main(v_x: R.Tensor((), dtype="int32")) -> R.Tensor((), dtype="int32"):
        @R.function
        def v_f(v_a: R.Tensor((), dtype="int32")) -> R.Tensor((), dtype="int32"):
            t1 = R.less_equal(v_a, R.const(0, "int32"))
            if t1:
                t5: R.Tensor((), dtype="int32") = v_x
            else:
                t2 = R.subtract(v_a, R.const(1, "int32"))
                t3: R.Tensor((), dtype="int32") = v_f(t2)
                t4 = R.subtract(v_x, t3)
                t5: R.Tensor((), dtype="int32") = t4
            return t5

        t6: R.Tensor((), dtype="int32") = v_f(R.const(2, "int32"))
        return t6


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.DataflowUseInplaceCalls()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.array(1, "int32")))
check(result, np.array(1, "int32"))
