"""TopologicalSort crashes on a recursive local function.

TVM 0.27.0.post1. Pass: TopologicalSort.
Expected: a well-formed module with the same meaning.
Actual: "After visiting all bindings, no bindings should remain to emit".
Likely cause: the function waits for its own binding.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        @R.function
        def v_f() -> R.Tensor((), dtype="float32"):
            t1: R.Tensor((), dtype="float32") = v_f()
            return t1

        t2: R.Tensor((), dtype="float32") = v_f()
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.TopologicalSort("breadth-first", "from-inputs")(mod)
relax.analysis.well_formed(mod)
