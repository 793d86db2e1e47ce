"""FuseOpsByPattern leaves a variable undefined when a value inside a match also feeds the match's input.

TVM 0.27.0.post1. Pass: FuseOpsByPattern.
Expected: a well-formed module, with the match left alone.
Actual: "DataflowVar v_a is not defined".
Likely cause: the check for cycles misses a path that leaves the group and comes back through two bindings.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        v_a = R.subtract(R.const(0.0, "float32"), R.const(0.0, "float32"))
        t2 = R.multiply(R.const(0.0, "float32"), v_a)
        t3 = R.multiply(R.const(0.0, "float32"), t2)
        t4 = R.subtract(v_a, t3)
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
