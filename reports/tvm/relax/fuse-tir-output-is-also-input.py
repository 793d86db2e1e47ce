"""The fusing pipeline fails when a tuple field is both a kernel's operand and a result.

TVM 0.27.0.post1. Pass: FuseTIR, in the fusing build.
Expected: the three tensors.
Actual: "There must be an in-place index specified for each output".
Likely cause: FuseOps makes a function that returns its own parameter, which FuseTIR takes for an in-place
update.
"""

from typing import TypeVar

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

d_1 = TypeVar("d_1")
d_2 = TypeVar("d_2")


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tuple(R.Tensor((d_1,), dtype="int32"), R.Tensor((), dtype="int32")),
        v_y: R.Tensor((d_2,), dtype="int32"),
    ) -> R.Tuple(R.Tensor(dtype="int32", ndim=1), R.Tensor((), dtype="int32"), R.Tensor((), dtype="int32")):
        if R.const(False, "bool"):
            v_a: R.Tuple = R.tuple()
        else:
            v_a: R.Tuple = R.tuple()
        t4 = v_x[1]
        t5 = v_x[1]
        t6 = R.minimum(R.const(0, "int32"), t5)
        t7 = v_y, t4, t6
        t8 = R.match_cast(
            t7,
            R.Tuple(
                R.Tensor(dtype="int32", ndim=1), R.Tensor((), dtype="int32"), R.Tensor((), dtype="int32")
            ),
        )
        return t8


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderPermuteDimsAfterConcat()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}, disabled_pass=["StaticPlanBlockMemory"]):
    built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](
    (tvm.runtime.tensor(np.array([0], "int32")), tvm.runtime.tensor(np.array(0, "int32"))),
    tvm.runtime.tensor(np.array([0], "int32")),
)
