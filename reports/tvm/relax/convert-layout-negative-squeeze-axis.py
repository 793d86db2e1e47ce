"""ConvertLayout asks for an impossible amount of memory on squeeze with a negative axis.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: std::bad_alloc.
Likely cause: the axis indexes the layout's name without being normalized, which writes before its start.
"""

import resource

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        with R.dataflow():
            v_a = R.squeeze(R.const([[[0.0]]], "float32"), axis=[-3])
            R.output(v_a)
        return R.const(0, "int32")


mod = Module
relax.analysis.well_formed(mod)
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
