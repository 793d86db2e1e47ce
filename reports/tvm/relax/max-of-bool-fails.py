"""max, min, argmax and argmin of a bool tensor fail to build.

TVM 0.27.0.post1. Build: relax.
Expected: False.
Actual: InternalError: Cannot decide min_value for type T.bool.
Likely cause: min_value and max_value have no case for bool.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="bool"):
        t1 = R.max(R.const([False], "bool"), axis=None, keepdims=False)
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
