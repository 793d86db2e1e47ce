"""A slice to the end of a symbolic axis allocates 8 GiB for one element.

TVM 0.27.0.post1. Build: relax.
Expected: a few bytes of storage.
Actual: std::bad_alloc, in a process that may map 6 GiB.
Likely cause: the size is min(2147483646, n), and StaticPlanBlockMemory allocates its upper bound.
"""

import resource
from typing import TypeVar

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T

d_1 = TypeVar("d_1")


@I.ir_module
class Module:
    @R.function
    def main(v_x: R.Tensor((d_1,), dtype="float32")) -> R.Tensor((), dtype="float32"):
        v_a: R.Tensor((T.max(T.min(2147483646, d_1), 0),), dtype="float32") = R.strided_slice(
            v_x, (0,), (-1,), (-2147483647,), (-1,), assume_inbound=False
        )
        return R.const(0.0, "float32")


mod = Module
relax.analysis.well_formed(mod)
resource.setrlimit(resource.RLIMIT_AS, (6 << 30, 6 << 30))
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"](tvm.runtime.tensor(np.array([0.0], "float32")))
