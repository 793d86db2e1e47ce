"""FuseOpsByPattern crashes when a match starts in one dataflow block and ends in another.

TVM 0.27.0.post1. Pass: FuseOpsByPattern.
Expected: a well-formed module with the same meaning.
Actual: "Check failed: (defined_vars_.count(var.get())) is false".
Likely cause: the match looks through a variable of an earlier block, whose binding cannot join the group.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        v_a = R.subtract(R.const(0, "int32"), R.const(0, "int32"))
        if R.const(False, "bool"):
            v__: R.Tuple = R.tuple()
        else:
            v__: R.Tuple = R.tuple()
        t3 = R.add(R.const(0, "int32"), v_a)
        t4 = R.add(t3, v_a)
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
