"""FuseOpsByPattern crashes on a recursive local function.

TVM 0.27.0.post1. Pass: FuseOpsByPattern.
Expected: a well-formed module with the same meaning.
Actual: "A cyclic dependency detected between the groups".
Likely cause: the function's use of its own name is taken for a cycle between groups.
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
            t2 = R.add(t1, R.const(0.0, "float32"))
            return t2

        t3: R.Tensor((), dtype="float32") = v_f()
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.FuseOpsByPattern(
    [
        (
            "group.arithmetic",
            (relax.dpl.is_op("relax.add") | relax.dpl.is_op("relax.subtract"))(
                (relax.dpl.is_op("relax.add") | relax.dpl.is_op("relax.subtract"))(
                    relax.dpl.wildcard(), relax.dpl.wildcard()
                ),
                relax.dpl.wildcard(),
            ),
        )
    ]
)(mod)
relax.analysis.well_formed(mod)
