"""LambdaLift fails on a local function that captures nothing and whose result is a call of itself.

TVM 0.27.0.post1. Pass: LambdaLift.
Expected: a well-formed module. The function is never called.
Actual: "There is no definition of I.GlobalVar("main_f")".
Likely cause: IsClosure follows the result to the lifted function, which is not yet in the module.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((), "int32")):
        @R.function
        def f(n: R.Tensor((), "int32")) -> R.Tensor((), "int32"):
            r = f(n)
            return r

        return x


relax.analysis.well_formed(Module)
relax.transform.LambdaLift()(Module)
