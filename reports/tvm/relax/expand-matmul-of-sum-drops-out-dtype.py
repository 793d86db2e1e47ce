"""ExpandMatmulOfSum drops the product's out_dtype.

TVM 0.27.0.post1. Pass: ExpandMatmulOfSum.
Expected: an int64 result.
Actual: an int32 value bound to an int64 variable.
Likely cause: the two new products are built with no out_dtype.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1), dtype="int64"):
        t1 = R.add(R.const([[0]], "int32"), R.const([[0]], "int32"))
        t2 = R.matmul(R.const([[0]], "int32"), t1, out_dtype="int64")
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ExpandMatmulOfSum()(mod)
relax.analysis.well_formed(mod)
