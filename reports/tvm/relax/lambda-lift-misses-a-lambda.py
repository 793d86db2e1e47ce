"""LambdaLift crashes on a lambda that is the value of a match_cast, as ConvertToDataflow leaves it.

TVM 0.27.0.post1. Pass: LambdaLift.
Expected: a well-formed module with the same meaning.
Actual: "Found lambda function during mutation step, but it wasn't found during the earlier name-
generation step".
Likely cause: names are made only for the lambdas of plain bindings.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function(pure=False)
    def main(x: R.Tensor((), "int32")):
        @R.function
        def v_f():
            @R.function
            def fn() -> R.Tensor((), "int32"):
                return R.const(0, "int32")

            t2 = R.match_cast(fn, R.Callable((), R.Tensor(dtype="int32")))
            return t2

        return x


mod = relax.transform.ConvertToDataflow()(Module)
relax.analysis.well_formed(mod)
relax.transform.LambdaLift()(mod)
