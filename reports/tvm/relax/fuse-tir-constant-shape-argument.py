"""Fusing a call on a shape from a constant tensor fails.

TVM 0.27.0.post1. Pass: FuseTIR, in the fusing build.
Expected: 0.
Actual: InternalError: All shape inputs are expected to be single tirx var.
Likely cause: FuseTIR takes only variables in a shape argument, and the size has been folded to a number.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="float32"):
        d_3 = T.int64()
        t1 = R.astype(R.const([0], "int32"), dtype="int64")
        t2 = R.tensor_to_shape(t1)
        t4 = R.match_cast(t2, R.Shape([d_3]))
        t5 = R.zeros(R.shape([d_3]), dtype="float32")
        t6 = R.sum(t5, axis=None, keepdims=False)
        return t6


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
