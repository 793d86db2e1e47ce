"""ToMixedPrecision crashes on an empty constant.

TVM 0.27.0.post1. Pass: ToMixedPrecision.
Expected: a well-formed module with the same meaning.
Actual: "Check failed: (data != nullptr)", in CopyToBytes.
Likely cause: it copies the elements to see if they fit in float16.
"""

import numpy as np
from tvm import relax
from tvm.script import ir as I
from tvm.script import relax as R


@I.ir_module
class Module:
    @R.function
    def main():
        with R.dataflow():
            y = R.concat((R.const([0], "int32"), R.const(np.zeros(0), "int32")))
            R.output(y)
        return y


relax.analysis.well_formed(Module)
relax.analysis.well_formed(relax.transform.ToMixedPrecision()(Module))
