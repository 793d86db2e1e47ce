"""strided_slice that begins after its end cannot be built, if the size is static.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: an empty tensor, as its type says.
Actual: "Input [Begin=2, End=1] is invalid for axis=0", from LegalizeOps.
Likely cause: StridedSliceOutputShape asserts the order that the type rule clamps.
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
    def main(x: R.Tensor((2,), "float32")) -> R.Tensor((0,), "float32"):
        return R.strided_slice(x, axes=[0], begin=[2], end=[1])


run(Module, np.ones(2, "float32"))
