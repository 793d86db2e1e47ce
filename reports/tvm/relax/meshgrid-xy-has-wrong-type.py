"""meshgrid with indexing="xy" is given the type that "ij" has.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: a type of shape (3, 2), which is what the build returns.
Actual: a type of shape (2, 3).
Likely cause: InferTypeMeshgrid does not read indexing.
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
    def main(x: R.Tensor((2,), "float32"), y: R.Tensor((3,), "float32")):
        return R.meshgrid((x, y), indexing="xy")


result = run(Module, np.ones(2, "float32"), np.ones(3, "float32"))
np.testing.assert_array_equal([int(size) for size in Module["main"].ret_ty.fields[0].shape], result[0].shape)
