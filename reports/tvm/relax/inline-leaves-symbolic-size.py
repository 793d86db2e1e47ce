"""InlinePrivateFunctions leaves a symbolic size of the callee undefined.

TVM 0.27.0.post1. Pass: InlinePrivateFunctions.
Expected: a well-formed module with the same meaning.
Actual: "Var ... is not defined", of the size.
Likely cause: the size stays in the inlined reshape, although the argument's shape is static and nothing
binds it.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

n4_1 = TypeVar("n4_1")


@I.ir_module
class Module:
    @R.function(private=True)
    def v_f(v_a: R.Tensor((n4_1,), dtype="int32")) -> R.Tensor((1, n4_1), dtype="int32"):
        t2 = R.reshape(v_a, R.shape([1, n4_1]))
        return t2

    @R.function
    def main() -> R.Tensor((1, 1), dtype="int32"):
        cls = Module
        t3: R.Tensor((1, 1), dtype="int32") = cls.v_f(R.const([0], "int32"))
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.InlinePrivateFunctions()(mod)
relax.analysis.well_formed(mod)
