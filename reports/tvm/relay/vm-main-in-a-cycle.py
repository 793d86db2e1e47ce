"""The VM compiler crashes when @main is called by a function that it calls.

TVM 0.19.0. At fault: the virtual machine.
Expected: a program that gives 0.
Actual: "Expected 2 globals, but received 0".
Likely cause: the call graph is ordered from the functions that nothing calls, and here there is none.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @f(%x: bool) -> int32 {
  if (%x) { @main(False) } else { 0 }
}

def @main(%x: bool) -> int32 {
  @f(%x)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
