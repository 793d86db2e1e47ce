"""LambdaLift leaves a variable undefined when a closure uses another local function.

TVM 0.27.0.post1. Pass: LambdaLift.
Expected: a well-formed module with the same meaning.
Actual: "Var v_f is not defined".
Likely cause: the binding of a function that captures nothing is dropped, but make_closure still lists it.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Callable((), R.Callable((), R.Tuple, True), True):
        @R.function
        def v_f() -> R.Tuple:
            return R.tuple()

        @R.function
        def fn() -> R.Callable((), R.Tuple, True):
            return v_f

        return fn


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
