"""FuseTransposeMatmul crashes when two products share one transpose.

TVM 0.27.0.post1. Pass: FuseTransposeMatmul.
Expected: a well-formed module with the same meaning.
Actual: "Matmul requires the reduction length of the operands to be equal".
Likely cause: both matches become one group, which the pass takes for a single product.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1, 1), dtype="float32"):
        v_a = R.permute_dims(R.const([[[0.0, 0.0]]], "float32"), axes=[0, 2, 1])
        t2 = R.matmul(R.const([[[0.0, 0.0], [0.0, 0.0]]], "float32"), v_a, out_dtype=None)
        t3 = R.permute_dims(t2, axes=[0, 2, 1])
        t4 = R.matmul(t3, v_a, out_dtype=None)
        return t4


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.FuseTransposeMatmul()(mod)
relax.analysis.well_formed(mod)
