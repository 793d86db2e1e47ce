"""RewriteDataflowReshape crashes on permute_dims of a tensor with a size such as n + 4.

TVM 0.27.0.post1. Pass: relax.RewriteDataflowReshape.
Expected: the module, unchanged.
Actual: "The padding factor (n + 4) * 2 is not divisible by n + 4".
Likely cause: the analysis of index maps checks a divisibility that it cannot prove, where it should give
up.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        n3_1 = T.int64()
        v_a = R.match_cast(R.const([[0.0], [0.0]], "float32"), R.Tensor((2, n3_1), dtype="float32"))
        with R.dataflow():
            t3 = R.match_cast(
                R.const([[[0.0, 0.0]], [[0.0, 0.0]]], "float32"), R.Tensor((2, n3_1 + 4, 2), dtype="float32")
            )
            t4 = R.permute_dims(t3, axes=[0, 2, 1])
            v_b = t4, R.const(0.0, "float32")
            R.output(v_b)
        return R.const(0, "int32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LegalizeOps()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.RewriteDataflowReshape()(mod)
relax.analysis.well_formed(mod)
