"""LiftTransformParams leaves a weight undefined when it is the result of the function.

TVM 0.27.0.post1. Pass: LiftTransformParams.
Expected: a well-formed module with the same meaning.
Actual: "Var weight is not defined".
Likely cause: only bindings are searched for the weights that are needed at run time.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((), "float32"), weight: R.Tensor((), "float32")):
        R.func_attr({"num_input": 1})
        return weight


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.LiftTransformParams()(Module))
