"""InlinePrivateFunctions removes a private function that is still used as a value.

TVM 0.27.0.post1. Pass: InlinePrivateFunctions.
Expected: a well-formed module with the same meaning.
Actual: "GlobalVar ... is not defined".
Likely cause: only calls are inlined, but the function is removed in any case.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function(private=True)
    def v_f() -> R.Tuple:
        return R.tuple()

    @R.function
    def main() -> R.Callable((), R.Tuple, True):
        cls = Module
        return cls.v_f


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.InlinePrivateFunctions()(mod)
relax.analysis.well_formed(mod)
