"""split of an axis of size 0 into sections fails to build.

TVM 0.27.0.post1. Build: relax.
Expected: two empty tensors, as type inference says.
Actual: InternalError: split_indices must be sorted.
Likely cause: the sections become the indices [0, 0], which TOPI wants to be strictly increasing.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tuple(R.Tensor((0,), dtype="float32"), R.Tensor((0,), dtype="float32")):
        t1 = R.split(R.const(np.zeros((0,)), "float32"), indices_or_sections=2, axis=0)
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
