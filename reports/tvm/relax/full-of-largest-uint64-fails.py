"""full_like fails to build when its constant fill value is a uint64 that no int64 holds.

TVM 0.27.0.post1. Pass: LegalizeOps, in the default build.
Expected: 18446744073709551615.
Actual: "Cannot convert from type `ffi.BigInt` to `ir.Expr`".
Likely cause: the legalization passes the constant on as a Python integer, which must fit an int64.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def run(mod, *args):
    vm = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())
    return vm["main"](*map(tvm.runtime.tensor, args))


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1,), "uint64")):
        y = R.full_like(x, R.const(18446744073709551615, "uint64"))
        return y


assert run(Module, np.zeros(1, "uint64")).numpy().tolist() == [2**64 - 1]
