"""DataflowUseInplaceCalls overwrites an argument through the ceil of an integer tensor.

TVM 0.27.0.post1. Pass: DataflowUseInplaceCalls.
Expected: x * x + x, which is [2, 6].
Actual: [2, 8]: the product is written into x.
Likely cause: the build turns ceil of integers into its operand, and the pass takes it for a new tensor.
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
    def main(x: R.Tensor((2,), "int32")):
        with R.dataflow():
            y = R.multiply(R.ceil(x), x)
            z = R.add(y, x)
            R.output(z)
        return z


np.testing.assert_array_equal(run(Module, np.int32([1, 2])).numpy(), [2, 6])
in_place = relax.transform.DataflowUseInplaceCalls()(Module)
np.testing.assert_array_equal(run(in_place, np.int32([1, 2])).numpy(), [2, 6])
