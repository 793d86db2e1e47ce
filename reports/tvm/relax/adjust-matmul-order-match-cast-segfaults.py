"""AdjustMatmulOrder segfaults when a chain of two products is cast, or given a second name.

TVM 0.27.0.post1. Pass: relax.AdjustMatmulOrder.
Expected: the module, regrouped or not.
Actual: SIGSEGV in RewriteCall. Without the match_cast the pass works.
Likely cause: the pattern also matches the variable that is cast, and the rewrite takes what it matched for a
call.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor(dtype="int32", ndim=1):
        d_3 = T.int64()
        t1 = R.matmul(R.const([[0]], "int32"), R.const([0], "int32"), out_dtype=None)
        t2 = R.matmul(R.const([[0]], "int32"), t1, out_dtype=None)
        t4 = R.match_cast(t2, R.Tensor((d_3,), dtype="int32"))
        t5 = R.match_cast(t4, R.Tensor(dtype="int32", ndim=1))
        return t5


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.AdjustMatmulOrder()(mod)
relax.analysis.well_formed(mod)
