"""negative of an unsigned tensor fails to build.

TVM 0.27.0.post1. Build: relax.
Expected: 0. Type inference accepts the call, and 0 - x builds and wraps.
Actual: InternalError: cannot make uint from negative value -1.
Likely cause: it is lowered as a product with the constant -1.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="uint32"):
        t1 = R.negative(R.const(0, "uint32"))
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
