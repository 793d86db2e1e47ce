"""DataflowUseInplaceCalls crashes on arithmetic whose first operand is a scalar constant.

TVM 0.27.0.post1. Pass: DataflowUseInplaceCalls.
Expected: a well-formed module with the same meaning.
Actual: "In-place index 0 is out of range (must be between -1 and 0, inclusive, but is 1)".
Likely cause: legalization folds the constant into the kernel, and the index still counts it as an
argument.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        t1 = R.astype(R.const(0.0, "float32"), dtype="int32")
        t2 = R.add(R.const(0, "int32"), t1)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.DataflowUseInplaceCalls()(mod)
relax.analysis.well_formed(mod)
