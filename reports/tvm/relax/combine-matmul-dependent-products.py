"""CombineParallelMatmul joins two products of which one needs the other.

TVM 0.27.0.post1. Pass: relax.CombineParallelMatmul.
Expected: the module unchanged.
Actual: ValueError: Bindings contain circular dependency.
Likely cause: nothing checks that the matched products are independent.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((1, 1), dtype="int32"), v_y: R.Tensor((1, 1), dtype="int32")) -> R.Tensor(
        (1, 1), dtype="int32"
    ):
        t1 = R.matmul(v_y, v_x, out_dtype=None)
        t2 = R.subtract(R.const([[0]], "int32"), t1)
        t3 = R.matmul(v_y, t2, out_dtype=None)
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.CombineParallelMatmul()(mod)
relax.analysis.well_formed(mod)
