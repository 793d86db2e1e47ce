"""LiftTransformParams makes a function whose parameter has a size that nothing binds.

TVM 0.27.0.post1. Pass: LiftTransformParams.
Expected: a well-formed module.
Actual: "Var m is not defined".
Likely cause: only the input binds m and n, and the new function does not get them.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor(("m", "n"), "float32"), w: R.Tensor(("m * n",), "float32")):
        R.func_attr({"num_input": 1})
        return R.add(R.flatten(x), w)


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.LiftTransformParams()(Module))
