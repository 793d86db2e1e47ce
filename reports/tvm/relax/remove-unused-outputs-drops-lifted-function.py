"""RemoveUnusedOutputs leaves a closure pointing to a function that it has replaced.

TVM 0.27.0.post1. Pass: RemoveUnusedOutputs.
Expected: a well-formed module with the same meaning.
Actual: "GlobalVar ... is not defined".
Likely cause: a use of a function that is no call is neither counted nor updated.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="int32"))) -> R.Callable(
        (), R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="int32")), True
    ):
        @R.function
        def fn() -> R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="int32")):
            return v_x

        return fn


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.RemoveUnusedOutputs()(mod)
relax.analysis.well_formed(mod)
