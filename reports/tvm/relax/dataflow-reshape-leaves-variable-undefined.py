"""permute_dims of an empty tensor with two sizes of 0 leaves a variable undefined in the default build.

TVM 0.27.0.post1. Pass: RewriteDataflowReshape, in the default build.
Expected: an empty result of shape (0, 1, 0).
Actual: "Var y is not defined".
Likely cause: the kernel is rewritten as a reshape, where a size of 0 means "copy". That has the shape
(0, 1, 1), so it gets a new variable, and the uses keep the old one.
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
    def main(x: R.Tensor((0, 0, 1), "int32")):
        with R.dataflow():
            y = R.permute_dims(x, [0, 2, 1])
            z = R.abs(y)
            R.output(z)
        return z


assert run(Module, np.zeros((0, 0, 1), "int32")).numpy().shape == (0, 1, 0)
