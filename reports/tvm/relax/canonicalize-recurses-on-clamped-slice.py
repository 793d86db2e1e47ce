"""A match_cast of a slice of size min(5, n) to n makes CanonicalizeBindings and the default build segfault.

TVM 0.27.0.post1. Pass: CanonicalizeBindings.
Expected: a well-formed module with the same meaning.
Actual: SIGSEGV.
Likely cause: n is recorded as equal to an expression that holds n, and substituting it never ends.
"""

from typing import TypeVar

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R

n = TypeVar("n")


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2, n), "float32")):
        y = R.strided_slice(x, (1, 0), (0, 1), (5, 2), assume_inbound=False)
        z = R.match_cast(y, R.Tensor((1, n), "float32"))
        w = R.subtract(x, z)
        return w


relax.analysis.well_formed(Module)
relax.transform.CanonicalizeBindings()(Module)
