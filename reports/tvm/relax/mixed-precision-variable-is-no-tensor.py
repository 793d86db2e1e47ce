"""ToMixedPrecision crashes on a shape or a function that is bound in a dataflow block.

TVM 0.27.0.post1. Pass: ToMixedPrecision.
Expected: a well-formed module with the same meaning.
Actual: "Expected TensorType, but got R.Shape(ndim=1)".
Likely cause: it asks for the dtype of every variable.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1,), "int64")):
        with R.dataflow():
            n = T.int64()
            shape = R.tensor_to_shape(x)
            sized = R.match_cast(shape, R.Shape([n]))
            y = R.zeros(R.shape([n]), "float32")
            R.output(y)
        return y


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.ToMixedPrecision()(Module))
