"""Two match_casts of a constant fail to build.

TVM 0.27.0.post1. Build: relax.
Expected: [0].
Actual: "Expected the object to be killed to be stored in a register".
Likely cause: KillAfterLastUse does not see that the variable of a match_cast can stand for a constant.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor(dtype="int64", ndim=1):
        d_1 = T.int64()
        d_3 = T.int64()
        t2 = R.match_cast(R.const([0], "int64"), R.Tensor((d_1,), dtype="int64"))
        t4 = R.match_cast(t2, R.Tensor((d_3,), dtype="int64"))
        t5 = R.match_cast(t4, R.Tensor(dtype="int64", ndim=1))
        return t5


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
