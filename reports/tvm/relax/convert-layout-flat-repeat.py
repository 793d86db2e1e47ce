"""ConvertLayout changes the order of the elements that repeat gives with no axis.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: [0, 1, 2, 3], as without the pass.
Actual: [0, 2, 1, 3].
Likely cause: the operand stays in the new layout, and is flattened in that order.
"""

import numpy as np
import tvm
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


def run(mod, *args):
    vm = relax.VirtualMachine(tvm.compile(mod, "llvm"), tvm.cpu())
    return vm["main"](*map(tvm.runtime.tensor, args)).numpy()


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((1, 2, 1, 2), "float32"), w: R.Tensor((2, 2, 1, 1), "float32")):
        with R.dataflow():
            y = R.repeat(R.nn.conv2d(x, w), 1)
            R.output(y)
        return y


args = np.arange(4, dtype="float32").reshape(1, 2, 1, 2), np.eye(2, dtype="float32").reshape(2, 2, 1, 1)
converted = relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(Module)
np.testing.assert_array_equal(run(converted, *args), run(Module, *args))
