"""ConvertLayout crashes on stack along axis 0.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "Index -1 out of bounds 2".
Likely cause: the new axis is called S in the result's layout, where no later step can place it.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tuple(R.Tensor((1,), dtype="float32"), R.Tensor((1,), dtype="float32"))) -> R.Tensor(
        (2, 1), dtype="float32"
    ):
        t1 = v_x[0]
        t2 = v_x[1]
        t3 = R.stack((t1, t2), axis=0)
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
