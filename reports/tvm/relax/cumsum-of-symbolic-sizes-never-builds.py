"""The build of a cumsum over several symbolic sizes does not end.

TVM 0.27.0.post1. Build: tvm.compile(mod, "llvm").
Expected: a build in about a second, as with static sizes.
Actual: it is still running after a minute of CPU time. This script gives up after 30 seconds.
Likely cause: not known. It is in code generation, after the last of TIR's passes.
"""

import signal

import tvm
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1, "n", "n", "m", "k"), "float32")):
        return R.cumsum(x, axis=0)


signal.alarm(30)
tvm.compile(Module, "llvm")
