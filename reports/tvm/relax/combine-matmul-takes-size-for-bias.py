"""CombineParallelMatmul crashes on a constant bias beside a symbolic size.

TVM 0.27.0.post1. Pass: CombineParallelMatmul.
Expected: a well-formed module with the same meaning.
Actual: "concat expects the input to be a Tuple of Tensors", and gets a T.int64 in it.
Likely cause: the matcher binds its pattern for the bias to the variable of a symbolic size.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

d_1 = TypeVar("d_1")
d_2 = TypeVar("d_2")


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tensor((1, 1, 1), dtype="int32"),
        v_y: R.Tensor((d_1, 1), dtype="int32"),
        v_z: R.Tensor((1,), dtype="int32"),
        x2: R.Tensor((1, 1, d_2), dtype="int32"),
    ) -> R.Tuple(R.Tensor(dtype="int32", ndim=3), R.Tensor(dtype="int32", ndim=3)):
        t3 = R.matmul(v_y, x2, out_dtype="int32")
        t4 = R.add(t3, R.const([5], "int32"))
        t5 = R.matmul(v_y, v_x, out_dtype="int32")
        t6 = R.add(t5, v_z)
        t7 = t4, t6
        t8 = R.match_cast(t7, R.Tuple(R.Tensor(dtype="int32", ndim=3), R.Tensor(dtype="int32", ndim=3)))
        return t8


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.CombineParallelMatmul()(mod)
relax.analysis.well_formed(mod)
