"""The mean of an empty float tensor fails the build.

TVM 0.27.0.post1. Build: relax.
Expected: NaN.
Actual: InternalError: Divide by zero.
Likely cause: constant folding checks the divisor of floats as it does that of integers.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        t1 = R.subtract(R.const(np.zeros((1, 0)), "float32"), R.const([[0.0]], "float32"))
        t2 = R.square(t1)
        t3 = R.mean(t2, axis=None, keepdims=False)
        return t3


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
