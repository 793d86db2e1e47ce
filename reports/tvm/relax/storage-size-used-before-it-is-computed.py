"""A fused call on a size from tensor_to_shape fails the build.

TVM 0.27.0.post1. Pass: FuseOps, in the fusing build.
Expected: an empty tensor.
Actual: InternalError: PrimExpr 4 * d_4 in function main has not been computed, from VMShapeLower.
Cause: FuseOps moves the fused call above the match_cast that defines d_4.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((), dtype="int32")) -> R.Tensor(dtype="float32", ndim=1):
        d_4 = T.int64()
        v_a = R.dequantize(v_x, R.const(0.0, "float32"), R.const(0, "int32"), out_dtype="float32", axis=-1)
        t2 = R.astype(R.const([0], "int32"), dtype="int64")
        t3 = R.tensor_to_shape(t2)
        t5 = R.match_cast(t3, R.Shape([d_4]))
        t6 = R.zeros(R.shape([d_4]), dtype="float32")
        t7 = R.subtract(t6, v_a)
        t8 = R.match_cast(t7, R.Tensor(dtype="float32", ndim=1))
        return t8


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.array(0, "int32")))
