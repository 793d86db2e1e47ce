"""ToMixedPrecision computes a product of integers in floats, and changes its value.

TVM 0.27.0.post1. Pass: ToMixedPrecision.
Expected: [[2049]], since the pass is for float32.
Actual: [[2048]].
Likely cause: matmul and convolutions get a float accumulator and a float16 result, whatever their operands
are.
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
    def main(x: R.Tensor((1, 1), "int32")):
        with R.dataflow():
            y = R.matmul(x, R.const([[1]], "int32"))
            z = R.matmul(y, R.const([[1]], "int32"))
            R.output(z)
        return z


relax.analysis.well_formed(Module)
mod = relax.transform.ToMixedPrecision()(Module)
np.testing.assert_array_equal(run(mod, np.int32([[2049]])), [[2049]])
