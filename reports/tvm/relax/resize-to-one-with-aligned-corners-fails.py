"""resize2d to a size of 1 cannot be built with align_corners.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: the first row, as PyTorch gives.
Actual: InternalError: Divide by zero.
Likely cause: the scale is divided by the new size less 1.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def run(mod, *args):
    vm = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())
    return vm["main"](*map(tvm.runtime.tensor, args)).numpy()


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1, 1, 2, 2), "float32")):
        return R.image.resize2d(x, (1, 2), coordinate_transformation_mode="align_corners")


np.testing.assert_allclose(run(Module, np.float32([[[[1, 2], [3, 4]]]])).ravel(), [1, 2])
