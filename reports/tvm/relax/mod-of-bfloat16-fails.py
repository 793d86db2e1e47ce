"""mod of bfloat16 tensors fails to build.

TVM 0.27.0.post1. Build: relax.
Expected: a bfloat16 result.
Actual: TypeError: dtype mismatch on BufferStore.
Likely cause: bfloat16 compute legalization seems to leave Mod nodes as they are.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="bfloat16"):
        t1 = R.mod(R.const(0.0, "bfloat16"), R.const(0.0, "bfloat16"))
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
