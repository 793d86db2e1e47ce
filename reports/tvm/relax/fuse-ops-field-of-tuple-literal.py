"""FuseOps leaves a variable undefined when a group reads a field of a tuple that is written in place.

TVM 0.27.0.post1. Pass: FuseOps, in the fusing build.
Expected: a well-formed module with the same meaning.
Actual: "DataflowVar y is not defined".
Likely cause: the tuple is taken for a parameter of the group, so the read of its field stays in the
caller, although the group computes that field.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2,), "float32")):
        with R.dataflow():
            y = R.abs(x)
            # The parser would fold (y,)[0] to y.
            z = relax.TupleGetItem(relax.Tuple([y]), 0)
            w = R.negative(z)
            R.output(w)
        return w


mod = relax.transform.AnnotateTIROpPattern()(relax.transform.LegalizeOps()(Module))
relax.analysis.well_formed(mod)
relax.analysis.well_formed(relax.transform.FuseOps()(mod))
