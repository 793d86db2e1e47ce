"""CanonicalizeBindings drops a match_cast that says two parameters have one size, so add cannot be built.

TVM 0.27.0.post1. Pass: ConvertToDataflow, through the CanonicalizeBindings that it runs.
Expected: a module that builds, as it does without the pass.
Actual: "CodeGenVM cannot emit this Relax operator directly", for an add of the shapes (d_2,) and (d_1,).
Likely cause: one size is substituted for the other in the cast, which then looks trivial, but not in the
parameters.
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
    def main(v_x: R.Tensor((d_1,), dtype="float32"), v_y: R.Tensor((d_2,), dtype="float32")) -> R.Tensor(
        dtype="float32", ndim=1
    ):
        t3 = R.match_cast(v_x, R.Tensor((d_2,), dtype="float32"))
        t4 = R.add(v_y, t3)
        t5 = R.match_cast(t4, R.Tensor(dtype="float32", ndim=1))
        return t5


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](
    tvm.runtime.tensor(np.array([0.0], "float32")), tvm.runtime.tensor(np.array([0.0], "float32"))
)
