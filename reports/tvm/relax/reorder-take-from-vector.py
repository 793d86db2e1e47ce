"""ReorderTakeAfterMatmul crashes on a product with elements taken from a vector.

TVM 0.27.0.post1. Pass: ReorderTakeAfterMatmul.
Expected: the module, unchanged.
Actual: "Matmul requires the reduction length of the operands to be equal".
Likely cause: the last axis of a vector is the one that is summed, so the take cannot move past the
product.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1,), dtype="float32"):
        t1 = R.take(R.const([0.0, 0.0], "float32"), R.const([0], "int32"), axis=0, mode="clip")
        t2 = R.matmul(R.const([[0.0]], "float32"), t1, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderTakeAfterMatmul()(mod)
relax.analysis.well_formed(mod)
