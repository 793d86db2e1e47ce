"""TopologicalSort moves a local function above a variable that it captures.

TVM 0.27.0.post1. Pass: TopologicalSort.
Expected: a well-formed module with the same meaning.
Actual: "Var v_a is not defined".
Likely cause: a use inside the function's body is not counted as a dependency of its binding.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        @R.function
        def fn() -> R.Tensor((), dtype="float32"):
            return R.const(0.0, "float32")

        v_a: R.Tensor((), dtype="float32") = fn()

        @R.function
        def fn_1() -> R.Tensor((), dtype="int32"):
            v_b = R.sum(v_a, axis=None, keepdims=False)
            return R.const(0, "int32")

        t3: R.Tensor((), dtype="int32") = fn_1()
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.TopologicalSort("breadth-first", "from-outputs")(mod)
relax.analysis.well_formed(mod)
