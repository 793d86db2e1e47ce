"""FoldConstant kills the process on an integer division in a branch that is never taken.

TVM 0.27.0.post1. Build: relax-fused-unplanned.
Expected: a module that builds and runs, as with the default pipeline.
Actual: SIGFPE during the build.
Likely cause: it runs each call on constants in the compiler's own process, unguarded. The least integer
over -1 does the same.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(taken: R.Tensor((), dtype="bool")) -> R.Tensor((1,), dtype="int32"):
        if taken:  # noqa: SIM108
            result = R.floor_mod(R.const([0], "int32"), R.const([0], "int32"))
        else:
            result = R.const([1], "int32")
        return result


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
vm["main"](tvm.runtime.tensor(np.array(False)))
