"""FastMathTransform makes erf(4) of a float16 1.04.

TVM 0.27.0.post1. Pass: FastMathTransform.
Expected: 1, to about three digits.
Actual: 1.041.
Likely cause: the polynomial is evaluated in float16, where its small coefficients are lost.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def run(mod, *args):
    vm = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())
    return vm["main"](*map(tvm.runtime.tensor, args)).numpy()


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1,), "float16")):
        return R.erf(x)


mod = relax.transform.FastMathTransform()(Module)
np.testing.assert_allclose(run(mod, np.float16([4])), [1], rtol=0.01)
