"""full and full_like fail to build when a constant fill value is out of the dtype's range.

TVM 0.27.0.post1. Build: relax.
Expected: 4294967291, as with a fill value that is no constant.
Actual: "cannot make uint from negative value -5". Filling a bool tensor with 9 fails too.
Likely cause: the legalization makes a literal of the result's dtype, in place of a cast.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="uint32"):
        t1 = R.full_like(R.const(0, "uint32"), R.const(-5, "int32"), dtype=None)
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
