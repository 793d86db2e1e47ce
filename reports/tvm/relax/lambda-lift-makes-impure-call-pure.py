"""After LambdaLift, an unused call of an impure closure is removed with its effect.

TVM 0.27.0.post1. Pass: LambdaLift.
Expected: one call of the packed function.
Actual: none.
Likely cause: the closure's call becomes invoke_pure_closure, which any pass that drops unused bindings
removes.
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
    @R.function(pure=False)
    def main(v_x: R.Tensor((), dtype="int32")) -> R.Tensor((), dtype="bool"):
        @R.function(pure=False)
        def fn() -> R.Tensor((), dtype="int32"):
            t1: R.Any = R.call_packed("ircheck.debug", R.const(0, "int32"), ty_args=(R.Any,))
            v_b: R.Tensor((), dtype="int32") = R.const(0, "int32")
            return v_x

        v_a: R.Tensor((), dtype="int32") = fn()
        return R.const(False, "bool")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderPermuteDimsAfterConcat()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)


def copied(value):
    return value.numpy() if isinstance(value, tvm.runtime.Tensor) else [copied(each) for each in value]


printed = []
tvm.register_global_func("ircheck.debug", lambda value: printed.append(copied(value)))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.array(0, "int32")))
check(result, np.array(False, "bool"))
check(printed, (np.array(0, "int32"),))
