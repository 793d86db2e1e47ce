"""BundleModelParams leaves a weight undefined when a local function captures it.

TVM 0.27.0.post1. Pass: BundleModelParams.
Expected: a well-formed module with the same meaning.
Actual: "Var weight is not defined".
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((), "int32"), weight: R.Tensor((), "int32")):
        R.func_attr({"num_input": 1})

        @R.function
        def get() -> R.Tensor((), "int32"):
            return weight

        return get()


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.BundleModelParams()(Module))
