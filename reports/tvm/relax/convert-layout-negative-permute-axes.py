"""ConvertLayout crashes on permute_dims with a negative axis.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "Invalid layout ?AC".
Likely cause: the axis is added to the letter A without being normalized.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        with R.dataflow():
            v_a = R.permute_dims(R.const([[[0.0]]], "float32"), axes=[-2, 0, 2])
            R.output(v_a)
        return R.const(0.0, "float32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
