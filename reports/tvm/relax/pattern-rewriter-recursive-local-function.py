"""A pattern rewrite crashes in any function that also has a recursive local function.

TVM 0.27.0.post1. Pass: RemoveRedundantReshape, and every other that uses rewrite_call.
Expected: a well-formed module with the same meaning.
Actual: "Bindings contain circular dependency".
Likely cause: the rewriter sorts the bindings, and takes a function's use of its own name for a cycle.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        v_a = R.reshape(R.const([[0]], "int32"), R.shape([1, 1]))

        @R.function
        def v_f() -> R.Tensor((), dtype="int32"):
            t2: R.Tensor((), dtype="int32") = v_f()
            return t2

        return R.const(0, "int32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.RemoveRedundantReshape()(mod)
relax.analysis.well_formed(mod)
