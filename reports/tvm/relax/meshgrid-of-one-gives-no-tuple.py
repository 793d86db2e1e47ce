"""meshgrid of one vector returns a tensor, although its type is a tuple.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: a tuple of one tensor.
Actual: the tensor itself.
Likely cause: call_te unwraps a list of one result.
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
    def main(x: R.Tensor((2,), "float32")) -> R.Tuple(R.Tensor((2,), "float32")):
        return R.meshgrid((x,))


assert not isinstance(run(Module, np.ones(2, "float32")), tvm.runtime.Tensor), "a tensor, not a tuple"
