"""FuseTransposeMatmul crashes on a product whose shape is unknown.

TVM 0.27.0.post1. Pass: FuseTransposeMatmul.
Expected: the module, unchanged.
Actual: TypeError: 'NoneType' object is not iterable.
Likely cause: it makes a kernel without checking that the batch sizes are known to broadcast.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor(("a", 2, 3), "float32"), w: R.Tensor(("b", 4, 3), "float32")):
        with R.dataflow():
            y = R.matmul(x, R.permute_dims(w, axes=[0, 2, 1]))
            R.output(y)
        return y


relax.transform.FuseTransposeMatmul()(Module)
