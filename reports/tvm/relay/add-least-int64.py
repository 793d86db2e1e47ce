"""The VM compiler crashes on adding the least int64.

TVM 0.19.0. At fault: the virtual machine.
Expected: -9223372036854775808.
Actual: "Check failed: (y != kPosInf) is false".
Likely cause: the bound analysis takes the extreme values of int64 for infinities.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: bool) -> int64 {
  meta[relay.Constant][0] + cast(%x, dtype="int64")
}
"""
constants = [relay.const(np.array(-9223372036854775808, "int64"), "int64")]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(np.array(False, "bool"))
