"""A match_cast of a size k + (n - k) to n makes CanonicalizeBindings segfault.

TVM 0.27.0.post1. Pass: ConvertToDataflow, through the CanonicalizeBindings that it runs.
Expected: a well-formed module with the same meaning.
Actual: SIGSEGV.
Likely cause: n is recorded as equal to an expression that holds n, and substituting it never ends.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T

d_1 = TypeVar("d_1")


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((d_1,), dtype="float32")) -> R.Tuple(
        R.Tensor(dtype="float32", ndim=1),
        R.Tensor(dtype="int32", ndim=1),
        R.Tensor(dtype="int32", ndim=1),
        R.Tensor((1,), dtype="int32"),
    ):
        d_3 = T.int64()
        t2 = R.unique(v_x, True, True, True, False)
        t4 = t2[0]
        t5 = R.match_cast(t4, R.Tensor((d_3,), dtype="float32"))
        t6 = R.zeros(R.shape([d_1 - d_3]), dtype="float32")
        t7 = R.concat((t5, t6), axis=0)
        t8 = R.match_cast(t7, R.Tensor((d_1,), dtype="float32"))
        t9 = t2[1]
        t10 = R.match_cast(t9, R.Tensor((d_3,), dtype="int64"))
        t11 = R.astype(t10, dtype="int32")
        t12 = R.zeros(R.shape([d_1 - d_3]), dtype="int32")
        t13 = R.concat((t11, t12), axis=0)
        t14 = R.match_cast(t13, R.Tensor((d_1,), dtype="int32"))
        t15 = t2[2]
        t16 = R.match_cast(t15, R.Tensor((d_1,), dtype="int64"))
        t17 = R.astype(t16, dtype="int32")
        t18 = R.shape_to_tensor(R.shape([d_3]))
        t19 = R.astype(t18, dtype="int32")
        t20 = t8, t14, t17, t19
        t21 = R.match_cast(
            t20,
            R.Tuple(
                R.Tensor(dtype="float32", ndim=1),
                R.Tensor(dtype="int32", ndim=1),
                R.Tensor(dtype="int32", ndim=1),
                R.Tensor((1,), dtype="int32"),
            ),
        )
        return t21


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
