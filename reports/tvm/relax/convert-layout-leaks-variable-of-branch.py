"""ConvertLayout leaves a variable undefined in a module with an if and no convolution.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "Var t4 is not defined".
Likely cause: ReorderTakeAfterMatmul's pattern rewriter erases the size of the if. Without it the pass works.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

d_1 = TypeVar("d_1")


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((d_1,), dtype="int32")) -> R.Tuple(
        R.Tensor(dtype="int32", ndim=1), R.Tensor((), dtype="int32")
    ):
        if R.const(False, "bool"):
            t2 = R.add(R.const(0, "int32"), v_x)
            t4: R.Tensor((d_1,), dtype="int32") = t2
        else:
            t3 = R.bitwise_or(v_x, v_x)
            t4: R.Tensor((d_1,), dtype="int32") = t3
        t5 = t4, R.const(0, "int32")
        t6 = R.match_cast(t5, R.Tuple(R.Tensor(dtype="int32", ndim=1), R.Tensor((), dtype="int32")))
        return t6


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderTakeAfterMatmul()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
