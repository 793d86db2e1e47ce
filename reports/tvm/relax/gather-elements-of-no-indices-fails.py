"""gather_elements with empty indices fails to build.

TVM 0.27.0.post1. Build: relax.
Expected: an empty tensor, as take gives.
Actual: InternalError: Check failed: indices_dim_i >= 1.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((0,), dtype="float32"):
        t1 = R.astype(R.const(np.zeros((0,)), "int32"), dtype="int64")
        t2 = R.gather_elements(R.const([0.0], "float32"), t1, axis=0)
        return t2


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
