"""FuseOps leaves variables undefined when a group reads a field of a tuple that it rebuilds from constants.

TVM 0.27.0.post1. Pass: FuseOps, in the fusing build.
Expected: [[[[0]]]].
Actual: FuseOps gives an ill-formed module, on which FuseTIR fails: global_name != "fused".
Likely cause: the tuple is passed as one parameter for each field, and one read of it is left in the
caller.
"""

import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 1, 1, 1), dtype="float32"):
        t1 = R.nn.conv2d(
            R.const([[[[0.0]]]], "float32"),
            R.const([[[[0.0]]]], "float32"),
            strides=[1, 1],
            padding=[0, 0, 0, 0],
            dilation=[1, 1],
            groups=1,
            data_layout="NCHW",
            kernel_layout="OIHW",
            out_layout="NCHW",
            out_dtype=None,
        )
        t2 = R.nn.batch_norm(
            t1,
            R.const([0.0], "float32"),
            R.const([0.0], "float32"),
            R.const([0.0], "float32"),
            R.const([0.0], "float32"),
            axis=1,
            epsilon=1.0000000000000001e-05,
            center=True,
            scale=True,
            momentum=0.10000000000000001,
            training=False,
        )
        t3 = t2[0]
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertToDataflow()(mod)
relax.analysis.well_formed(mod)
mod = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target({"kind": "llvm", "opt-level": 0})
with tvm.transform.PassContext(config={"tirx.disable_assert": True}):
    built = relax.build(mod, target, relax_pipeline=relax.get_default_pipeline(target))
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
