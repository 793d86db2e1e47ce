"""power of bfloat16 tensors fails to build.

TVM 0.27.0.post1. Build: relax.
Expected: 1. Type inference accepts the call.
Actual: InternalError: power only applies to float.
Likely cause: the check in pow leaves out bfloat16.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="bfloat16"):
        t1 = R.power(R.const(0.0, "bfloat16"), R.const(0.0, "bfloat16"))
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
