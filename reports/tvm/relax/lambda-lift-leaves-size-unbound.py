"""LambdaLift leaves a symbolic size undefined when a captured tensor holds it only in arithmetic.

TVM 0.27.0.post1. Pass: LambdaLift.
Expected: a well-formed module with the same meaning.
Actual: "Var n is not defined".
Likely cause: only tensors are captured, and the shape (2 * n,) does not bind n.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

n = TypeVar("n")


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((n,), "int32")):
        twice = R.concat((x, x))

        @R.function
        def total() -> R.Tensor((), "int32"):
            return R.sum(twice)

        return total()


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.LambdaLift()(Module))
