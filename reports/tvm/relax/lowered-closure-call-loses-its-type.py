"""A field of the tuple that a closure returns cannot be read.

TVM 0.27.0.post1. Build: relax.
Expected: 0.
Actual: InternalError: The type of Tuple must be TupleType, but expression t1 has type R.Any.
Likely cause: LambdaLift gives the call its type, and LowerRuntimeBuiltin drops it.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tuple(R.Tensor((), dtype="float32"), R.Tensor((), dtype="float32"))) -> R.Tensor(
        (), dtype="float32"
    ):
        @R.function
        def fn() -> R.Tuple(R.Tensor((), dtype="float32"), R.Tensor((), dtype="float32")):
            return v_x

        t1: R.Tuple(R.Tensor((), dtype="float32"), R.Tensor((), dtype="float32")) = fn()
        t2 = t1[1]
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](
    (tvm.runtime.tensor(np.array(0.0, "float32")), tvm.runtime.tensor(np.array(0.0, "float32")))
)
