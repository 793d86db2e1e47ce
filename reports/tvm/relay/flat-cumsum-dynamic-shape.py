"""The result of cumsum with no axis, on a dynamic shape, cannot be used by another operator.

TVM 0.19.0. At fault: the type rule of cumsum, in any build.
Expected: the running sums.
Actual: "Do not have a default for tir.Any".
Likely cause: the length of the result is a product with Any in it, where it should be Any.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(?, 2), int32]) -> Tensor[(?), int32] {
  0 + cumsum(%x, attrs_type_key="relay.attrs.ScanopAttrs")
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([[0, 0]], "int32"))
