"""The VM compiler crashes on a closure that captures a pattern variable.

TVM 0.19.0. At fault: the virtual machine.
Expected: it compiles, as it runs on the interpreter.
Actual: "Check failed: (!virtual_device->IsFullyUnconstrained())".
Likely cause: a variable that a pattern binds is given no virtual device.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> fn () -> int32 {
  match (0) {
    %a => fn () { %a },
  }
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main()
