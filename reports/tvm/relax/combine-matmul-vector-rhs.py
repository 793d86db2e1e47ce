"""CombineParallelMatmul crashes on two products of one matrix with vectors.

TVM 0.27.0.post1. Pass: CombineParallelMatmul.
Expected: the module, unchanged.
Actual: "Index 1 out of bounds 1".
Likely cause: the number of batch axes is taken to be the rank less two, which wraps around for rank 1.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tensor((1,), dtype="int32"),
        v_y: R.Tensor((1,), dtype="int32"),
        v_z: R.Tensor((1, 1), dtype="int32"),
    ) -> R.Tensor((1,), dtype="int32"):
        v_a = R.matmul(v_z, v_y, out_dtype=None)
        t2 = R.matmul(v_z, v_x, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.CombineParallelMatmul()(mod)
relax.analysis.well_formed(mod)
