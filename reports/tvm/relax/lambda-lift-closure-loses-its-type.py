"""LambdaLift crashes when a closure that captures a variable is passed to a function.

TVM 0.27.0.post1. Pass: LambdaLift.
Expected: a well-formed module with the same meaning.
Actual: "Argument 0 type mismatch: expected R.Callable(...), given R.Any".
Likely cause: make_closure has the type R.Any. A closure that an `if` gives cannot be called either.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((), dtype="int32")) -> R.Tuple:
        @R.function
        def fn() -> R.Tensor((), dtype="int32"):
            return v_x

        @R.function
        def fn_1(v_f: R.Callable((), R.Tensor((), dtype="int32"), True)) -> R.Tuple:
            return R.tuple()

        fn_1(fn)
        return R.tuple()


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LambdaLift()(mod)
relax.analysis.well_formed(mod)
