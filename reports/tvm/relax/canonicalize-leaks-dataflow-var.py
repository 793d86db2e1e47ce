"""A field of a tuple is replaced by a variable that is local to an earlier dataflow block.

TVM 0.27.0.post1. Pass: ConvertToDataflow, through the CanonicalizeBindings that it runs.
Expected: a well-formed module with the same meaning.
Actual: "DataflowVar ... is not defined".
Likely cause: CanonicalizeBindings looks through `t[0]` to the tuple's field without asking if it is in
scope.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function(pure=False)
    def main() -> R.Tensor(dtype="float32", ndim=1):
        d_1 = T.int64()
        t2 = R.match_cast(R.const([0.0], "float32"), R.Tensor((d_1,), dtype="float32"))
        v_a = t2, R.const(0, "int32")
        t3: R.Any = R.call_packed("ircheck.debug", R.const(0, "int32"), ty_args=(R.Any,))
        v_b: R.Tensor((), dtype="int32") = R.const(0, "int32")
        t4 = v_a[0]
        t5 = R.match_cast(t4, R.Tensor(dtype="float32", ndim=1))
        return t5


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
