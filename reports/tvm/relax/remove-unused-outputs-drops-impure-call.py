"""RemoveUnusedOutputs drops the call of an impure function when no field of its result is used.

TVM 0.27.0.post1. Pass: relax.RemoveUnusedOutputs.
Expected: one call of the packed function.
Actual: none.
Likely cause: the call survives only inside the fields that are used, and the unused ones become NaN.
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
    @R.function(pure=False, private=True)
    def v_f() -> R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="int32")):
        t1: R.Any = R.call_packed("ircheck.debug", R.const(0, "int32"), ty_args=(R.Any,))
        return (R.const(0, "int32"), R.const(0, "int32"))

    @R.function(pure=False)
    def main() -> R.Tensor((), dtype="float32"):
        cls = Module
        v_a: R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="int32")) = cls.v_f()
        return R.const(0.0, "float32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.RemoveUnusedOutputs()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)


def copied(value):
    return value.numpy() if isinstance(value, tvm.runtime.Tensor) else [copied(each) for each in value]


printed = []
tvm.register_global_func("ircheck.debug", lambda value: printed.append(copied(value)))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array(0.0, "float32"))
check(printed, (np.array(0, "int32"),))
