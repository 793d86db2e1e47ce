"""FoldBatchnormToConv2D crashes on a convolution with no output channels.

TVM 0.27.0.post1. Pass: FoldBatchnormToConv2D.
Expected: a well-formed module with the same meaning.
Actual: "The type is not populated".
Likely cause: it writes a reshape with a size of 0, which means "copy".
"""

import numpy as np
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main() -> R.Tensor((1, 0, 3, 3), dtype="float32"):
        t1 = R.nn.conv2d(
            R.const([[[[0.0]]]], "float32"),
            R.const(np.zeros((0, 1, 2, 2)), "float32"),
            strides=[1, 1],
            padding=[2, 2, 1, 1],
            dilation=[1, 1],
            groups=1,
            data_layout="NCHW",
            kernel_layout="OIHW",
            out_layout="NCHW",
            out_dtype=None,
        )
        t2 = R.nn.batch_norm(
            t1,
            R.const(np.zeros((0,)), "float32"),
            R.const(np.zeros((0,)), "float32"),
            R.const(np.zeros((0,)), "float32"),
            R.const(np.zeros((0,)), "float32"),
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
mod = relax.transform.FoldBatchnormToConv2D()(mod)
relax.analysis.well_formed(mod)
