"""astype of a negative scalar constant to an unsigned dtype fails to build.

TVM 0.27.0.post1. Build: relax.
Expected: the wrapped value, as for a variable or a constant of rank 1.
Actual: Python integer -2 out of bounds for uint64.
Likely cause: the legalization folds a scalar through a Python integer, which NumPy 2 refuses to wrap.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="uint64"):
        t1 = R.astype(R.const(-2, "int32"), dtype="uint64")
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
