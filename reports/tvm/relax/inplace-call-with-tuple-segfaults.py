"""DataflowUseInplaceCalls segfaults when one function call's tuple is the argument of another.

TVM 0.27.0.post1. Pass: DataflowUseInplaceCalls.
Expected: the module, unchanged.
Actual: SIGSEGV.
Likely cause: HandleMysteryCall makes the tuple an alias of its own fields, so AddCapturedIndices never ends.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tuple(R.Tensor((), dtype="float32"), R.Tensor((), dtype="float32"))) -> R.Tuple:
        @R.function
        def fn() -> R.Tuple(R.Tensor((), dtype="float32"), R.Tensor((), dtype="float32")):
            return v_x

        t1: R.Tuple(R.Tensor((), dtype="float32"), R.Tensor((), dtype="float32")) = fn()

        @R.function
        def fn_1(v_a: R.Tuple(R.Tensor((), dtype="float32"), R.Tensor((), dtype="float32"))) -> R.Tuple:
            return R.tuple()

        fn_1(t1)
        return R.tuple()


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.DataflowUseInplaceCalls()(mod)
relax.analysis.well_formed(mod)
