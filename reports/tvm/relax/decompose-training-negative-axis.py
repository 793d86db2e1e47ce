"""DecomposeOpsForTraining crashes on a batch_norm with a negative axis.

TVM 0.27.0.post1. Pass: DecomposeOpsForTraining.
Expected: a well-formed module with the same meaning.
Actual: ValueError: the mean that it computes is a scalar, where batch_norm needs a vector.
Likely cause: it reduces over each axis that differs from `axis`, without normalizing that.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2, 3), "float32"), v: R.Tensor((3,), "float32")):
        return R.nn.batch_norm(x, v, v, v, v, axis=-1)


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.DecomposeOpsForTraining()(Module))
