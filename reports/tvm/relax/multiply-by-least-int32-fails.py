"""A product with the least int32 as a scalar constant cannot be built.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: 0.
Actual: "Literal value 2147483648" is out of range, from RemoveNoOp.
Likely cause: the simplifier negates the constant.
"""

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
    def main():
        return R.multiply(R.const(0, "int32"), R.const(-2147483648, "int32"))


run(Module)
