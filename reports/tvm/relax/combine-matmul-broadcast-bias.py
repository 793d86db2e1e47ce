"""CombineParallelMatmul crashes when a branch's bias broadcasts along the columns.

TVM 0.27.0.post1. Pass: CombineParallelMatmul.
Expected: a well-formed module with the same meaning.
Actual: a ValueError: the joined bias does not broadcast against the joined product.
Likely cause: the biases are concatenated as they are, so one of size 1 fills one column only.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tensor((1,), dtype="int32"),
        v_y: R.Tensor((1, 1), dtype="int32"),
        v_z: R.Tensor((1, 1), dtype="int32"),
        x2: R.Tensor((1,), dtype="int32"),
        y2: R.Tensor((1, 2), dtype="int32"),
    ) -> R.Tensor((1, 2), dtype="int32"):
        t1 = R.matmul(v_z, v_y, out_dtype=None)
        v_a = R.add(t1, v_x)
        t3 = R.matmul(v_z, y2, out_dtype=None)
        t4 = R.add(t3, x2)
        return t4


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.CombineParallelMatmul()(mod)
relax.analysis.well_formed(mod)
