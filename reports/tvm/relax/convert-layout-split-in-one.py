"""ConvertLayout crashes on a split into one section.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "Invalid Call".
Likely cause: such a split gives a tensor, and its layout rule expects a tuple.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1,), dtype="int32"):
        t1 = R.split(R.const([0], "int32"), indices_or_sections=1, axis=0)
        v_a = (t1,)
        return R.const([0], "int32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
