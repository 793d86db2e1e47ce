"""An if with a temporary in each branch segfaults in the else branch.

TVM 0.27.0.post1. Build: relax.
Expected: 0.
Actual: SIGSEGV in StorageObj::AllocTensor.
Likely cause: StaticPlanBlockMemory reuses storage in one branch that only the other allocates.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((), dtype="int32")) -> R.Tensor((), dtype="int32"):
        if R.const(False, "bool"):
            t1 = R.astype(v_x, dtype="int32")
            t2 = R.subtract(t1, R.const(0, "int32"))
            t5: R.Tensor((), dtype="int32") = t2
        else:
            t3 = R.astype(v_x, dtype="int32")
            t4 = R.add(t3, R.const(0, "int32"))
            t5: R.Tensor((), dtype="int32") = t4
        return t5


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.array(0, "int32")))
