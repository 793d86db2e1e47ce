"""group_norm adds beta although center is False.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: zeros, since the input is constant.
Actual: ones.
Likely cause: as for layer_norm, legalization does not read center and scale.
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
    def main(x: R.Tensor((1, 2, 2), "float32"), ones: R.Tensor((2,), "float32")):
        return R.nn.group_norm(x, ones, ones, num_groups=1, channel_axis=1, axes=[2], center=False)


np.testing.assert_allclose(run(Module, np.zeros((1, 2, 2), "float32"), np.ones(2, "float32")), 0)
