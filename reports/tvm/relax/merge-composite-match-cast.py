"""MergeCompositeFunctions crashes on a match_cast, as it does on an if or a local function.

TVM 0.27.0.post1. Pass: MergeCompositeFunctions.
Expected: the module, unchanged.
Actual: "Invalid type: relax.expr.MatchCast".
Likely cause: CompositeGroupsBuilder handles only plain bindings of calls and tuples.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2,), "float32")):
        y = R.match_cast(x, R.Tensor(dtype="float32", ndim=1))
        return y


relax.transform.MergeCompositeFunctions()(Module)
