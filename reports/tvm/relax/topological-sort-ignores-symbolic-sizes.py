"""TopologicalSort moves a use of a symbolic size above the match_cast that defines it.

TVM 0.27.0.post1. Pass: TopologicalSort.
Expected: a well-formed module with the same meaning.
Actual: "Var d_3 is not defined".
Likely cause: only uses of Relax values count as dependencies.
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
        t1 = R.astype(R.const([0], "int32"), dtype="int64")
        t2 = R.tensor_to_shape(t1)
        t4 = R.match_cast(t2, R.Shape([d_3]))
        t5 = R.zeros(R.shape([d_3]), dtype="int32")
        t6 = R.match_cast(t5, R.Tensor(dtype="int32", ndim=1))
        return t6


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.TopologicalSort("breadth-first", "from-outputs")(mod)
relax.analysis.well_formed(mod)
