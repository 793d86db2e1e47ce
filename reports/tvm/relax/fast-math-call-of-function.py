"""FastMathTransform crashes on any call of a function.

TVM 0.27.0.post1. Pass: FastMathTransform.
Expected: the module, unchanged.
Actual: AttributeError: 'GlobalVar' object has no attribute 'name'.
Likely cause: it takes every callee for an operator.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function(private=True)
    def twice(x: R.Tensor((2,), "float32")) -> R.Tensor((2,), "float32"):
        return R.add(x, x)

    @R.function
    def main(x: R.Tensor((2,), "float32")):
        return Module.twice(x)


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.FastMathTransform()(Module))
