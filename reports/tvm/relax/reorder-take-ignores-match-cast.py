"""ReorderTakeAfterMatmul makes an ill-typed binding when a match_cast follows the take.

TVM 0.27.0.post1. Pass: ReorderTakeAfterMatmul.
Expected: a well-formed module.
Actual: an expression of shape (d_6, d_1, d_5) is bound to a variable of shape (2, d_1, d_5).
Likely cause: the pattern looks through the match_cast, and the rewrite loses the size that it fixed.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

d_1 = TypeVar("d_1")
d_2 = TypeVar("d_2")
d_3 = TypeVar("d_3")
d_4 = TypeVar("d_4")
d_5 = TypeVar("d_5")
d_6 = TypeVar("d_6")


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tensor((2, d_1, d_2), dtype="int32"),
        v_y: R.Tensor((d_3, d_4, d_5), dtype="int32"),
        v_z: R.Tensor((d_6,), dtype="int32"),
    ) -> R.Tensor(dtype="int32", ndim=3):
        t7 = R.take(v_y, v_z, axis=0, mode="clip")
        t8 = R.match_cast(t7, R.Tensor((2, d_4, d_5), dtype="int32"))
        t9 = R.match_cast(t8, R.Tensor((2, d_2, d_5), dtype="int32"))
        t10 = R.matmul(v_x, t9, out_dtype=None)
        t11 = R.match_cast(t10, R.Tensor(dtype="int32", ndim=3))
        return t11


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderTakeAfterMatmul()(mod)
relax.analysis.well_formed(mod)
