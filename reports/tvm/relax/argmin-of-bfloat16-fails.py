"""argmin and argmax of a bfloat16 tensor fail to build.

TVM 0.27.0.post1. Build: relax.
Expected: 0.
Actual: InternalError: Check failed: StructuralEqual()(value->ty, var->ty).
Likely cause: bfloat16 legalization seems to change a bound value's type, but not its variable's.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        t1 = R.argmin(R.const([0.0], "bfloat16"), axis=None, keepdims=False)
        t2 = R.astype(t1, dtype="int32")
        return t2


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
