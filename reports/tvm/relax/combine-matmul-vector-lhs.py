"""CombineParallelMatmul crashes on two products of one vector with matrices.

TVM 0.27.0.post1. Pass: CombineParallelMatmul.
Expected: a well-formed module with the same meaning.
Actual: a ValueError: split gets an axis that its operand does not have.
Likely cause: the axis is worked out from the operands' ranks, but a vector's axis is not in the product.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tensor((1, 1), dtype="float32"),
        v_y: R.Tensor((1,), dtype="float32"),
        v_z: R.Tensor((1, 1), dtype="float32"),
    ) -> R.Tensor((1,), dtype="float32"):
        v_a = R.matmul(v_y, v_x, out_dtype=None)
        t2 = R.matmul(v_y, v_z, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.CombineParallelMatmul()(mod)
relax.analysis.well_formed(mod)
