"""InlinePrivateFunctions cuts a dataflow block in two, and leaves a local variable behind.

TVM 0.27.0.post1. Pass: InlinePrivateFunctions.
Expected: a well-formed module with the same meaning.
Actual: "DataflowVar fn is not defined".
Likely cause: the callee's ordinary block is put in the middle of the caller's dataflow block.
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

    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        cls = Module
        t1: R.Callable((), R.Tensor((), dtype="int32"), True) = cls.v_f()
        t2: R.Tensor((), dtype="int32") = t1()
        t3 = R.astype(t2, dtype="float32")

        @R.function
        def fn() -> R.Tensor((), dtype="int32"):
            return R.const(0, "int32")

        t4: R.Tensor((), dtype="int32") = fn()
        t5 = R.astype(t4, dtype="float32")
        t6 = R.subtract(t3, t5)
        return t6


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.TopologicalSort("breadth-first", "from-outputs")(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.InlinePrivateFunctions()(mod)
relax.analysis.well_formed(mod)
