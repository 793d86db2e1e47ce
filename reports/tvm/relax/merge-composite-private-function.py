"""MergeCompositeFunctions crashes on a private function that has a dataflow block.

TVM 0.27.0.post1. Pass: MergeCompositeFunctions.
Expected: the module, unchanged.
Actual: "Variable y could not be found in any group".
Likely cause: it makes groups for main alone, and then rewrites every function.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function(private=True)
    def twice(x: R.Tensor((2,), "float32")):
        with R.dataflow():
            y = R.add(x, x)
            R.output(y)
        return y

    @R.function
    def main(x: R.Tensor((2,), "float32")):
        return Module.twice(x)


relax.transform.MergeCompositeFunctions()(Module)
