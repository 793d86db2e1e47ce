"""arange with a negative step has a type of the wrong length.

TVM 0.27.0.post1. Build: none, only type inference.
Expected: the length 0, as the compiled program gives.
Actual: the length 1.
Likely cause: the length is (end - start + step - 1) // step, which holds for positive steps only.
"""

from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main():
        t1 = R.arange(0, 0, -2, dtype="int32")
        return t1


[declared] = Module["main"].ret_ty.shape
assert int(declared) == 0, f"expected the length 0, got {declared}"
