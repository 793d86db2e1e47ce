"""A pattern rewrite that matches nothing makes the result of an if lose its symbolic size.

TVM 0.27.0.post1. Pass: relax.FoldBatchnormToConv2D.
Expected: 0.
Actual: the if gives a tensor with only a rank, so the sum is never legalized: "CodeGenVM cannot emit this
Relax operator".
Likely cause: the rewriter visits each branch without the function's sizes in scope, so they are erased
from its type.
"""

from typing import TypeVar

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

d_1 = TypeVar("d_1")


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((d_1,), dtype="int32")) -> R.Tensor((), dtype="int32"):
        if R.const(False, "bool"):
            t2 = R.add(R.const(0, "int32"), v_x)
            t3: R.Tensor((d_1,), dtype="int32") = t2
        else:
            t3: R.Tensor((d_1,), dtype="int32") = v_x
        t4 = R.sum(t3, axis=None, keepdims=False)
        return t4


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.FoldBatchnormToConv2D()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.array([0], "int32")))
