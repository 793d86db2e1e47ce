"""No module with pixel_shuffle can be built.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: [[0, 1], [2, 3]].
Actual: AttributeError: module 'tvm.topi.nn' has no attribute 'pixel_shuffle'.
Likely cause: topi/nn/__init__.py does not import pixel_shuffle.py.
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
    def main(x: R.Tensor((1, 4, 1, 1), "float32")):
        return R.nn.pixel_shuffle(x, 2)


np.testing.assert_array_equal(
    run(Module, np.arange(4, dtype="float32").reshape(1, 4, 1, 1)), [[[[0, 1], [2, 3]]]]
)
