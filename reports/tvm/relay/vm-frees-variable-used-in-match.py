"""The VM frees a tensor that is still needed, after a match has returned it.

TVM 0.19.0. At fault: the virtual machine.
Expected: (), as on the interpreter.
Actual: a kernel gets a null tensor: "p0 is expected to have non-NULL DLTensor* pointer".
Likely cause: the result of the match shares the register of %x, which is cleared after the result's last
use.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: int32) -> () {
  let %f = fn (%a: int32, %b: float32) -> () {
    if (%a == 2147483645) {
      ()
    } else {
      %f(%a - 1, cast(match (0) {
        _ => %x,
      }, dtype="float32"))
    }
  };
  %f(2147483647, 0f)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(np.array(0, "int32"))
