"""Compiling an integer division by zero kills the process.

TVM 0.19.0. At fault: the virtual machine.
Expected: a module that fails only if the division is run.
Actual: SIGFPE while compiling.
Likely cause: FoldConstant runs the kernel in the compiler's process.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> int32 {
  mod(0, 0)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
