"""collapse_sum_like to a higher rank has a type, but cannot be built.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: the operand with the shape (1, 3), or an error from the type rule.
Actual: "Invalid collapse: input dimensionality smaller than output dimensionality", from LegalizeOps.
Likely cause: the type rule compares only the axes that both shapes have.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def run(mod, *args):
    vm = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())
    return vm["main"](*map(tvm.runtime.tensor, args))


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((3,), "float32"), like: R.Tensor((1, 3), "float32")):
        return R.collapse_sum_like(x, like)


run(Module, np.ones(3, "float32"), np.ones((1, 3), "float32"))
