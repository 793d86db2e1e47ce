"""ExpandMatmulOfSum crashes, or changes the result's shape, when the sum broadcasts.

TVM 0.27.0.post1. Pass: ExpandMatmulOfSum.
Expected: x(A + B), left alone or expanded after broadcasting.
Actual: "Matmul requires the reduction length of the operands to be equal".
Likely cause: each term is multiplied with the shape that it had before the sum stretched it.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1), dtype="int32"):
        t1 = R.add(R.const([0], "int32"), R.const([[0], [0]], "int32"))
        t2 = R.matmul(R.const([[0, 0]], "int32"), t1, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ExpandMatmulOfSum()(mod)
relax.analysis.well_formed(mod)
