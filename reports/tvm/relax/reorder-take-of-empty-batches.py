"""ReorderTakeAfterMatmul crashes when the take chooses among empty matrices.

TVM 0.27.0.post1. Pass: relax.ReorderTakeAfterMatmul.
Expected: a well-formed module.
Actual: "The type is not populated, check if you have normalized the expr".
Likely cause: reshape reads a size of 0 as a copy of its operand's, and the new operand has no type yet.
"""

import numpy as np
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1, 0), dtype="float32"):
        t1 = R.take(R.const(np.zeros((1, 1, 0)), "float32"), R.const([0], "int32"), axis=0, mode="clip")
        t2 = R.matmul(R.const([[[0.0]]], "float32"), t1, out_dtype=None)
        return t2


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ReorderTakeAfterMatmul()(mod)
relax.analysis.well_formed(mod)
