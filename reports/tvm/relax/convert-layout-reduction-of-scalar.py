"""ConvertLayout crashes on a reduction of the result of a full reduction.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "Invalid SLayout: can't find u in source layout".
Likely cause: the layout of a scalar is the undefined one, whose name is then read as axes.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        with R.dataflow():
            t1 = R.max(R.const(0.0, "float32"), axis=None, keepdims=False)
            v_a = R.prod(t1, axis=None, keepdims=False)
            R.output(v_a)
        return R.const(0.0, "float32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
