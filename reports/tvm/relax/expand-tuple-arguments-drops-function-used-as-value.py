"""ExpandTupleArguments removes a function that is still used as a value.

TVM 0.27.0.post1. Pass: ExpandTupleArguments.
Expected: a well-formed module with the same meaning.
Actual: "GlobalVar v_f is not defined".
Likely cause: it replaces only the calls of the function.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function(private=True)
    def v_f(v_a: R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="float32"))) -> R.Tuple:
        return R.tuple()

    @R.function
    def main() -> R.Callable(
        (R.Tuple(R.Tensor((), dtype="int32"), R.Tensor((), dtype="float32")),), R.Tuple, True
    ):
        cls = Module
        return cls.v_f


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ExpandTupleArguments()(mod)
relax.analysis.well_formed(mod)
