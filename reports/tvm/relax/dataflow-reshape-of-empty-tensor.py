"""permute_dims of an empty tensor in a dataflow block fails to build.

TVM 0.27.0.post1. Pass: RewriteDataflowReshape, in the default build.
Expected: an empty result.
Actual: "Reshape expects the new shape to be convertible from the old shape".
Likely cause: the kernel is rewritten as a reshape, which reads the size 0 as an order to copy the
operand's size.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1, 0), dtype="int32"):
        t1 = R.permute_dims(R.const(np.zeros((1, 0, 1)), "int32"), axes=[0, 2, 1])
        t2 = R.matmul(R.const([[[0]]], "int32"), t1, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
