"""FuseOpsByPattern refuses a well-formed module in which two functions share a constant.

TVM 0.27.0.post1. Pass: relax.FuseTransposeMatmul.
Expected: the module unchanged. InlinePrivateFunctions makes such modules.
Actual: ValueError: The object R.const(0, "int32") appears in multiple partitions.
Likely cause: its check for single assignment counts constants too.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function(private=True)
    def v_f() -> R.Callable((), R.Tensor((), dtype="int32"), True):
        @R.function
        def fn() -> R.Tensor((), dtype="int32"):
            return R.const(0, "int32")

        return fn

    @R.function(private=True)
    def v_g() -> R.Tensor((), dtype="int32"):
        cls = Module
        if R.const(False, "bool"):
            t1: R.Tensor((), dtype="int32") = cls.v_g()
            t4: R.Tensor((), dtype="int32") = t1
        else:
            t2: R.Callable((), R.Tensor((), dtype="int32"), True) = cls.v_f()
            t3: R.Tensor((), dtype="int32") = t2()
            t4: R.Tensor((), dtype="int32") = t3
        return t4

    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        cls = Module
        if R.const(False, "bool"):
            t5: R.Tensor((), dtype="int32") = cls.v_g()
            t8: R.Tensor((), dtype="int32") = t5
        else:
            t6: R.Callable((), R.Tensor((), dtype="int32"), True) = cls.v_f()
            t7: R.Tensor((), dtype="int32") = t6()
            t8: R.Tensor((), dtype="int32") = t7
        return t8


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.InlinePrivateFunctions()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.FuseTransposeMatmul()(mod)
relax.analysis.well_formed(mod)
