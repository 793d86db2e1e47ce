"""DataflowUseInplaceCalls overwrites an argument through a broadcast_to that adds no elements.

TVM 0.27.0.post1. Pass: DataflowUseInplaceCalls.
Expected: x * x + x, which is [2, 6].
Actual: [2, 8]: the product is written into x.
Likely cause: broadcast_to is not in the list of operators that may give a view, and the build makes it one.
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
    def main(x: R.Tensor((2,), "float32")):
        with R.dataflow():
            same = R.broadcast_to(x, R.shape([2]))
            square = R.multiply(same, x)
            total = R.add(square, x)
            R.output(total)
        return total


mod = relax.transform.DataflowUseInplaceCalls()(Module)
np.testing.assert_array_equal(run(mod, np.float32([1, 2])), [2, 6])
