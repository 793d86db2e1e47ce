"""AdjustMatmulOrder drops the out_dtype of the products that it regroups.

TVM 0.27.0.post1. Pass: AdjustMatmulOrder.
Expected: a well-formed module with the same meaning.
Actual: "Binary operators must have the same datatype for both operands".
Likely cause: the new products are built with no out_dtype.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((2, 1), dtype="int64"):
        t1 = R.matmul(R.const([[0, 0], [0, 0]], "int32"), R.const([[0], [0]], "int32"), out_dtype="int64")
        t2 = R.matmul(R.const([[0, 0], [0, 0]], "int64"), t1, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.AdjustMatmulOrder()(mod)
relax.analysis.well_formed(mod)
