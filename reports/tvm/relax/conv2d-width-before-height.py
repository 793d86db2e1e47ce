"""conv2d swaps its strides, padding and kernel axes when the layout has W before H.

TVM 0.27.0.post1. Build: relax.
Expected: the shape (1, 1, 1, 4) that type inference gives, since the stride along H is 1.
Actual: the shape (1, 1, 1, 2).
Likely cause: TOPI takes the spatial axes in the order of the layout, and the attributes are in the order H,
W.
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
    def main(x: R.Tensor((1, 1, 1, 4), "float32")) -> R.Tensor((1, 1, 1, 4), "float32"):
        return R.nn.conv2d(x, R.const([[[[1]]]], "float32"), strides=[1, 2], data_layout="NCWH")


x = np.arange(4, dtype="float32").reshape(1, 1, 1, 4)
np.testing.assert_array_equal(run(Module, x), x)
