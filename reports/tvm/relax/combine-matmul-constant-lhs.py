"""CombineParallelMatmul crashes on any matmul whose left operand is a constant.

TVM 0.27.0.post1. Pass: CombineParallelMatmul.
Expected: the module, unchanged.
Actual: "Cannot treat type `ir.GenericConst` as type `ir.Var`".
Likely cause: the search for parallel branches takes every left operand for a variable.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1, 1), dtype="float32"):
        t1 = R.matmul(R.const([[[0.0]]], "float32"), R.const([[[0.0]]], "float32"), out_dtype=None)
        return t1


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.CombineParallelMatmul()(mod)
relax.analysis.well_formed(mod)
