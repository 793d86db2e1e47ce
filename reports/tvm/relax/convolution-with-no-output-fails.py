"""A convolution with an empty result cannot be built, if its sizes are static.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: an empty tensor, as its type says.
Actual: "Invalid conv parameters: lead to negative output shape [0]", from LegalizeOps.
Likely cause: the check for a negative size also refuses 0.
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
    def main(x: R.Tensor((1, 1, 1), "float32"), w: R.Tensor((1, 1, 2), "float32")) -> R.Tensor(
        (1, 1, 0), "float32"
    ):
        return R.nn.conv1d(x, w)


run(Module, np.ones((1, 1, 1), "float32"), np.ones((1, 1, 2), "float32"))
