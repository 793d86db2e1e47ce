"""The virtual machine fails on a call of a function that returns an empty tuple.

TVM 0.27.0.post1. Build: relax.
Expected: an empty tuple.
Actual: InternalError: Check failed: reg < frame->register_file.size().
Likely cause: the call's destination is the void register, and the return writes to it all the same.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tuple:
        @R.function
        def fn() -> R.Tuple:
            return R.tuple()

        fn()
        return R.tuple()


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
