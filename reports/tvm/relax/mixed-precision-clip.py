"""ToMixedPrecision crashes on a clip of a product.

TVM 0.27.0.post1. Pass: ToMixedPrecision.
Expected: a well-formed module with the same meaning.
Actual: "Expected TensorType, but got T.float64".
Likely cause: it asks for the dtype of every operand, and clip's bounds are no tensors.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2, 2), "float32")):
        with R.dataflow():
            y = R.clip(R.matmul(x, x), 0.0, 6.0)
            R.output(y)
        return y


relax.transform.ToMixedPrecision()(Module)
