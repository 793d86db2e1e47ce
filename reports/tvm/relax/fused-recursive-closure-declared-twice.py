"""A recursive closure with an unused parameter fails to build with the fusing pipeline.

TVM 0.27.0.post1. Build: relax-fused-unplanned.
Expected: a module that builds, as with the default pipeline.
Actual: InternalError: Function main_v_f already declared in a different kind.
Likely cause: FuseTIR first runs RemoveUnusedParameters, which replaces the lifted function and updates only
its calls.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((), dtype="int32")) -> R.Tensor((), dtype="int32"):
        @R.function
        def v_f(v_a: R.Tensor((), dtype="int32")) -> R.Tensor((), dtype="int32"):
            t1: R.Tensor((), dtype="int32") = v_f(v_x)
            return t1

        t2: R.Tensor((), dtype="int32") = v_f(v_x)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
