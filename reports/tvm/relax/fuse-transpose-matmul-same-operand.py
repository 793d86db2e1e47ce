"""FuseTransposeMatmul crashes on the product of a matrix with its own transpose.

TVM 0.27.0.post1. Pass: relax.FuseTransposeMatmul.
Expected: a module that computes x times the transpose of x.
Actual: IndexError: Index out of range. size: 1, got index 1.
Likely cause: the matched function has one parameter, as both operands are one variable, and the pass reads
two arguments.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((1, 1), dtype="float32")) -> R.Tensor((1, 1), dtype="float32"):
        t1 = R.permute_dims(v_x, axes=None)
        t2 = R.matmul(v_x, t1, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.FuseTransposeMatmul()(mod)
relax.analysis.well_formed(mod)
