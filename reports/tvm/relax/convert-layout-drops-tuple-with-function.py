"""ConvertLayout drops the binding of a tuple that holds anything but tensors.

TVM 0.27.0.post1. Pass: ConvertLayout.
Expected: the module, unchanged.
Actual: "DataflowBlock Pass should not rewrite or delete any global-scope Var".
Likely cause: its visitor of tuples emits the binding only if IsNestedTensor holds.
"""

from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main(x: R.Tensor((2,), "float32"), f: R.Callable((), R.Tuple())):
        with R.dataflow():
            pair = (x, f)
            R.output(pair)
        return pair


relax.transform.ConvertLayout({"relax.nn.conv2d": ["NHWC", "OHWI"]})(Module)
