"""cumsum of an empty tensor with no axis fails to build.

TVM 0.27.0.post1. Build: relax.
Expected: an empty tensor.
Actual: InternalError: Divide by zero.
Likely cause: flattening divides an index by the size 0.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((0,), dtype="float32"):
        t1 = R.cumsum(R.const(np.zeros((1, 0)), "float32"), axis=None, dtype=None, exclusive=False)
        return t1


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
