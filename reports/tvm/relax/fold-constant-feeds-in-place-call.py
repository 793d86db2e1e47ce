"""FoldConstant folds a tensor that a later call updates in place, so each run gives another result.

TVM 0.27.0.post1. Pass: FoldConstant, in the fusing build, after DataflowUseInplaceCalls.
Expected: [2] on each run.
Actual: [2], then [3].
Likely cause: FoldConstant does not ask whether call_tir_inplace writes into the value that it folds.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1,), "float32")):
        with R.dataflow():
            y = R.abs(R.const([1.0], "float32"))
            z = R.add(y, x)
            R.output(z)
        return z


mod = relax.transform.DataflowUseInplaceCalls()(Module)
target = tvm.target.Target("llvm")
built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
for _ in range(2):
    np.testing.assert_array_equal(vm["main"](tvm.runtime.tensor(np.ones(1, "float32"))).numpy(), [2])
