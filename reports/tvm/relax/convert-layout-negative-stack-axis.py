"""ConvertLayout crashes on stack with a negative axis.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "basic_string::replace: __pos (which is 18446744073709551614) > this->size()".
Likely cause: the axis is used as a position in the layout's name without being normalized.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tuple(R.Tensor((1,), dtype="int32"), R.Tensor((1,), dtype="int32"))) -> R.Tensor(
        (2, 1), dtype="int32"
    ):
        t1 = v_x[0]
        t2 = v_x[1]
        t3 = R.stack((t1, t2), axis=-2)
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
