"""FoldBatchnormToConv2D applies gamma and beta even with scale=False or center=False.

TVM 0.27.0.post1. Pass: FoldBatchnormToConv2D.
Expected: -316.2, since gamma is switched off.
Actual: 0.
Likely cause: the two attributes are never read.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    if isinstance(expected, tuple):
        for each in zip(actual, expected, slack or [0] * len(expected), strict=True):
            check(*each)
        return
    actual = actual if isinstance(actual, np.ndarray) else actual.numpy()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert same.all(), f"expected {expected}, got {actual}"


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
            R.const([1.0], "float32"),
            R.const([0.0], "float32"),
            axis=1,
            epsilon=1.0000000000000001e-05,
            center=True,
            scale=False,
            momentum=0.10000000000000001,
            training=False,
        )
        t3 = t2[0]
        return t3


mod = Module
relax.analysis.well_formed(mod)
mod = relax.transform.FoldBatchnormToConv2D()(mod)
relax.analysis.well_formed(mod)
target = tvm.target.Target("llvm")
built = relax.build(mod, target)
vm = relax.VirtualMachine(built, tvm.cpu())
result = vm["main"]()
check(result, np.array([[[[-316.22778]]]], "float32"), [[[[0.00034]]]])
