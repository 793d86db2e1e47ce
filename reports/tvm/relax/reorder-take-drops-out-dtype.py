"""ReorderTakeAfterMatmul drops the product's out_dtype.

TVM 0.27.0.post1. Pass: ReorderTakeAfterMatmul.
Expected: a float64 result.
Actual: a float32 value bound to a float64 variable.
Likely cause: the new product is built with no out_dtype.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1), dtype="float64"):
        t1 = R.take(R.const([[0.0]], "float32"), R.const([0], "int32"), axis=1, mode="clip")
        t2 = R.matmul(R.const([[0.0]], "float32"), t1, out_dtype="float64")
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderTakeAfterMatmul()(mod)
relax.analysis.well_formed(mod)
