"""The VM compiler crashes when @main is called by a function that it calls.

TVM 0.19.0. At fault: the virtual machine.
Expected: 0, as on the interpreter.
Actual: "Expected 2 globals, but received 0".
Likely cause: the call graph is ordered from the functions that nothing calls, and here there is none.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @f() -> int32 {
  if (False) { @main() } else { 0 }
}

def @main() -> int32 {
  @f()
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
