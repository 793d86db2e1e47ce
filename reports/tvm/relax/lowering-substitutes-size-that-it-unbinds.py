"""A size that two match_casts name is used after lowering has removed its definition.

TVM 0.27.0.post1. Build: relax.
Expected: a tensor of one element.
Actual: "PrimExpr ... has not been computed".
Likely cause: canonicalization replaces the first size by 1 where it is defined, and the second size by the
first where it is used.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R
from tvm.script import tirx as T


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tuple(R.Tensor(dtype="int32", ndim=4)):
        d_1 = T.int64()
        n6_3 = T.int64()
        t2 = R.match_cast(R.const([0], "int32"), R.Tensor((d_1,), dtype="int32"))
        v_a = R.match_cast(t2, R.Tensor((n6_3,), dtype="int32"))
        t5 = R.match_cast(R.const([[[[0]]]], "int32"), R.Tensor((1, 1, 1, n6_3), dtype="int32"))
        t6 = R.nn.max_pool2d(
            t5,
            pool_size=[2, 2],
            strides=[2, 2],
            dilation=[1, 1],
            padding=[0, 0, 0, 0],
            ceil_mode=True,
            count_include_pad=False,
            layout="NCHW",
            out_layout="NCHW",
        )
        t7 = R.split(t6, indices_or_sections=1, axis=0)
        t8 = (t7,)
        t9 = R.match_cast(t8, R.Tuple(R.Tensor(dtype="int32", ndim=4)))
        return t9


mod = Module
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
