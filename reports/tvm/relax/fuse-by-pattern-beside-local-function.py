"""FuseOpsByPattern crashes when the block of a match also defines a local function.

TVM 0.27.0.post1. Pass: FuseOpsByPattern.
Expected: a well-formed module with the same meaning.
Actual: "Check failed: (it_creator != group2func_.end()) is false".
Likely cause: visiting the inner function's block clears the table of the outer block's groups.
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
            t1 = R.astype(R.const(0, "int32"), dtype="int32")
            t2 = R.astype(t1, dtype="float32")
            return t2

        t3 = R.add(R.const(0.0, "float32"), R.const(0.0, "float32"))
        t4 = R.subtract(t3, R.const(0.0, "float32"))
        return t4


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
