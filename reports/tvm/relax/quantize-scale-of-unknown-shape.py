"""quantize and dequantize crash when the scale or the zero point has only a rank.

TVM 0.27.0.post1. Pass: relax.RemovePurityChecking.
Expected: the same module, or an error that says what is wrong.
Actual: "Back optional access". Here the pass makes the result of the if forget its size; a parameter with
only a rank does the same.
Likely cause: type inference reads the shape of the scale without checking that it has one.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

n2_1 = TypeVar("n2_1")


@I.ir_module
class Module:
    @R.function
    def main(
        v_x: R.Tensor((n2_1,), dtype="float32"), v_y: R.Tensor(("n2_1 * 2",), dtype="float32")
    ) -> R.Tensor(("n2_1 * 2",), dtype="int16"):
        if R.const(False, "bool"):
            t3: R.Tensor((n2_1 * 2,), dtype="float32") = v_y
        else:
            t2 = R.match_cast(R.const([0.0], "float32"), R.Tensor((n2_1 * 2,), dtype="float32"))
            t3: R.Tensor((n2_1 * 2,), dtype="float32") = t2
        t4 = R.quantize(v_y, t3, R.const(0, "int32"), out_dtype="int16", axis=-1)
        return t4


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.RemovePurityChecking()(mod)
relax.analysis.well_formed(mod)
