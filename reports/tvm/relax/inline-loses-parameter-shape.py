"""InlinePrivateFunctions makes a module that cannot be built, when an argument has only a rank.

TVM 0.27.0.post1. Pass: relax.InlinePrivateFunctions.
Expected: a build, as without the pass.
Actual: "CodeGenVM cannot emit this Relax operator".
Likely cause: the parameter bound a symbolic size, and no match_cast takes its place.
"""

from typing import TypeVar

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

d_2 = TypeVar("d_2")
n11_1 = TypeVar("n11_1")


@I.ir_module
class Module:
    @R.function(private=True)
    def v_f(v_a: R.Tensor((n11_1,), dtype="int32"), v_b: R.Tensor((d_2,), dtype="float32")) -> R.Tuple(
        R.Tensor(dtype="float32", ndim=1), R.Tensor((), dtype="float32")
    ):
        t3 = R.sum(v_b, axis=None, keepdims=False)
        t4 = v_b, t3
        t5 = R.match_cast(t4, R.Tuple(R.Tensor(dtype="float32", ndim=1), R.Tensor((), dtype="float32")))
        return t5

    @R.function(private=True)
    def v_g(v_c: R.Tensor(dtype="float32", ndim=1)) -> R.Tuple:
        cls = Module
        v_d: R.Tuple(R.Tensor(dtype="float32", ndim=1), R.Tensor((), dtype="float32")) = cls.v_f(
            R.const([0], "int32"), v_c
        )
        cls.v_g(v_c)
        return R.tuple()

    @R.function
    def main() -> R.Callable((R.Tensor(dtype="float32", ndim=1),), R.Tuple, True):
        cls = Module
        return cls.v_g


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.InlinePrivateFunctions()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
