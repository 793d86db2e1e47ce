"""EliminateCommonSubexpr replaces a value by a variable from inside an earlier local function.

TVM 0.27.0.post1. Pass: EliminateCommonSubexpr.
Expected: a well-formed module with the same meaning.
Actual: "Var v_b is not defined".
Likely cause: the table of known values is kept when the local function's scope ends.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        @R.function
        def v_f() -> R.Tensor((), dtype="int32"):
            v_b: R.Tensor((), dtype="int32") = R.const(0, "int32")
            return R.const(0, "int32")

        v_a: R.Tensor((), dtype="int32") = R.const(0, "int32")
        return R.const(0, "int32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.EliminateCommonSubexpr()(mod)
relax.analysis.well_formed(mod)
