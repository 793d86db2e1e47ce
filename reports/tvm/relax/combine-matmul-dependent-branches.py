"""CombineParallelMatmul crashes when one product's weight depends on the other product.

TVM 0.27.0.post1. Pass: CombineParallelMatmul.
Expected: the module, unchanged.
Actual: "Bindings contain circular dependency".
Likely cause: two products with one left operand are taken to be independent.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((1, 1), dtype="float32"), v_y: R.Tensor((1, 1, 1), dtype="float32")) -> R.Tensor(
        (1, 1, 1), dtype="float32"
    ):
        t1 = R.matmul(v_y, v_x, out_dtype=None)
        t2 = R.sum(t1, axis=None, keepdims=False)
        t3 = R.multiply(t2, R.const([[0.0]], "float32"))
        t4 = R.matmul(v_y, t3, out_dtype=None)
        return t4


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.CombineParallelMatmul()(mod)
relax.analysis.well_formed(mod)
