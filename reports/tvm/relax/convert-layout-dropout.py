"""ConvertLayout crashes on nn.dropout, even in a module with no convolution.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "Expected nested to match tuple".
Likely cause: dropout gives a tuple, but its layout is inferred as that of one tensor.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        with R.dataflow():
            v_a = R.nn.dropout(R.const(0.0, "float32"), rate=0.5)
            R.output(v_a)
        return R.const(0.0, "float32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
