"""AdjustMatmulOrder regroups (AB)v as A(Bv) when B is a batch, which is another product.

TVM 0.27.0.post1. Pass: AdjustMatmulOrder.
Expected: a result of the shape (1, 2).
Actual: one of the shape (1, 2, 1).
Likely cause: Bv is a matrix whose rows are the batch, so the outer product sums over the wrong axis.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 2), dtype="int32"):
        t1 = R.matmul(R.const([[[0], [0]]], "int32"), R.const([[[0]]], "int32"), out_dtype=None)
        t2 = R.matmul(t1, R.const([0], "int32"), out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.AdjustMatmulOrder()(mod)
relax.analysis.well_formed(mod)
