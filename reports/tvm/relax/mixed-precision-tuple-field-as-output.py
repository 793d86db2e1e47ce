"""ToMixedPrecision crashes when a dataflow block outputs a field of a tuple.

TVM 0.27.0.post1. Pass: ToMixedPrecision.
Expected: a well-formed module with the same meaning.
Actual: "The type is not populated, check if you have normalized the expr".
Likely cause: the new TupleGetItem is cast before its type is inferred.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tuple(R.Tensor((), "float32"), R.Tensor((), "float32"))):
        with R.dataflow():
            y = x[0]
            R.output(y)
        return y


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.ToMixedPrecision()(Module))
