"""FuseOps fails on a match_cast of a constant, in a branch of an if.

TVM 0.27.0.post1. Pass: FuseOps, in the fusing build.
Expected: the argument.
Actual: InternalError: Variable t3 could not be found in any group.
Likely cause: GraphCreator does not visit the bindings of a branch or a local function, only their operands.
"""

from typing import TypeVar

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T

d_1 = TypeVar("d_1")


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((1, d_1), dtype="float32")) -> R.Tensor(dtype="float32", ndim=2):
        d_2 = T.int64()
        if R.const(False, "bool"):
            v_a = v_x
            t3 = R.match_cast(R.const([[0.0]], "float32"), R.Tensor((1, d_2), dtype="float32"))
            t4: R.Tensor(dtype="float32", ndim=2) = t3
        else:
            t4: R.Tensor(dtype="float32", ndim=2) = v_x
        return t4


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.array([[0.0]], "float32")))
