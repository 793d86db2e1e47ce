"""argmin and argmax of a tensor of rank 0 fail to build.

TVM 0.27.0.post1. Build: relax.
Expected: 0. Type inference accepts the call, and sum and max take rank 0.
Actual: InternalError: Cannot reduce a 0 dim Tensor.
Likely cause: CommReduceIdx lacks the case for rank 0 that CommReduce has.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        t1 = R.argmin(R.const(0, "int32"), axis=None, keepdims=False)
        t2 = R.astype(t1, dtype="int32")
        return t2


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
