"""FuseTransposeMatmul crashes on a product with permute_dims of a vector.

TVM 0.27.0.post1. Pass: FuseTransposeMatmul.
Expected: the module, unchanged.
Actual: "IndexError: list index out of range".
Likely cause: its check swaps the last two axes without asking if there are two.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1,), dtype="int32"):
        t1 = R.permute_dims(R.const([0], "int32"), axes=None)
        t2 = R.matmul(R.const([[0]], "int32"), t1, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.FuseTransposeMatmul()(mod)
relax.analysis.well_formed(mod)
