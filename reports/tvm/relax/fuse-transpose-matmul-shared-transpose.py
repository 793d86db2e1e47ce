"""FuseTransposeMatmul crashes when the transposed tensor has another use.

TVM 0.27.0.post1. Pass: FuseTransposeMatmul.
Expected: a well-formed module with the same meaning.
Actual: AttributeError: 'TupleType' object has no attribute 'dtype'.
Likely cause: the group then has the transpose as a second result, and the pass expects only the product.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((), dtype="int32"):
        with R.dataflow():
            v_a = R.permute_dims(R.const([[[0]]], "int32"), axes=[0, 2, 1])
            v_b = R.matmul(R.const([[[0]]], "int32"), v_a, out_dtype=None)
            v_c = v_a
            R.output(v_b, v_c)
        return R.const(0, "int32")


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.FuseTransposeMatmul()(mod)
relax.analysis.well_formed(mod)
