"""The VM compiler crashes on an unused let in a clause of a match.

TVM 0.19.0. At fault: the virtual machine.
Expected: 0.
Actual: "Check failed: (!virtual_device->IsFullyUnconstrained())" in ManifestAlloc. An unused empty tuple does
the same.
Likely cause: device planning leaves the let's variable with no device.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> int32 {
  match (0) {
    %a => {
      let %b = %a;
      %a
    },
  }
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main()
