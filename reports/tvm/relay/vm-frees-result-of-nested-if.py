"""The VM frees a tensor that is still needed, after nested ifs.

TVM 0.19.0. At fault: the virtual machine.
Expected: 0.
Actual: "p0 is expected to have non-NULL DLTensor* pointer".
Likely cause: liveness misses the code after an if that ends another's branch, so %x is killed inside it.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: int32, %y: bool, %z: bool) -> int32 {
  let %a = if (%y) {
    if (%y) { cast(%x, dtype="int16") } else { 0i16 }
  } else {
    0i16
  };
  bitwise_xor(if (%z) { cast(%a, dtype="int32") } else { %x }, 0)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(np.array(0, "int32"), np.array(True, "bool"), np.array(False, "bool"))
