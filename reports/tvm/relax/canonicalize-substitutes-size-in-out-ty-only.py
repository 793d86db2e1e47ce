"""FuseTIR leaves a call_tir ill formed after a match_cast of a static shape.

TVM 0.27.0.post1. Pass: relax.FuseTIR.
Expected: a well-formed module.
Actual: the signature implies (d_1 + 1, 1, 1), but out_ty is (2, 1, 1).
Likely cause: CanonicalizeBindings, which does this alone too, puts the known size into out_ty but not into
the operand's type.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((1, 1, 1), dtype="float32")) -> R.Tensor((), dtype="float32"):
        d_1 = T.int64()
        t2 = R.match_cast(v_x, R.Tensor((d_1, 1, 1), dtype="float32"))
        t3 = R.nn.pad(t2, pad_width=[0, 1, 0, 0, 0, 0], pad_value=0.0, pad_mode="constant")
        t4 = R.sum(t3, axis=None, keepdims=False)
        return t4


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.LegalizeOps()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.FuseTIR()(mod)
relax.analysis.well_formed(mod)
