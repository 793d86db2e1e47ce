"""attention gives wrong results when the keys have fewer heads than the queries (grouped-query attention).

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: [1, 1, 2, 2], since each of two value heads serves two query heads in a row.
Actual: [1, 2, 1, 2].
Likely cause: the type rule allows any divisor, but _te_attention reshapes k and v to the queries' heads.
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
    def main(q: R.Tensor((1, 1, 4, 1), "float32"), kv: R.Tensor((1, 1, 2, 1), "float32")):
        return R.nn.attention(q, kv, kv)


result = run(Module, np.ones((1, 1, 4, 1), "float32"), np.float32([1, 2]).reshape(1, 1, 2, 1))
np.testing.assert_allclose(result.ravel(), [1, 1, 2, 2])
