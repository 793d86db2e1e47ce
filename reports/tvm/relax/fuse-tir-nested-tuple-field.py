"""Reading a field of a nested tuple fails with the fusing pipeline.

TVM 0.27.0.post1. Pass: FuseTIR, in the fusing build.
Expected: 0.
Actual: InternalError: Check failed: func_info_.global_name != "fused".
Likely cause: FuseOps groups two TupleGetItems into a function with no kernel, which FuseTIR does not
expect.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tuple(
            R.Tensor((), dtype="float32"), R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="float32"))
        ),
    ) -> R.Tensor((), dtype="int32"):
        t1 = v_x[1]
        t2 = t1[0]
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](
    (
        tvm.runtime.tensor(np.array(0.0, "float32")),
        (tvm.runtime.tensor(np.array(0, "int32")), tvm.runtime.tensor(np.array(0.0, "float32"))),
    )
)
