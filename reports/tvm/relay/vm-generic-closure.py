"""The VM compiler makes an ill-typed module of a generic local function that captures a variable.

TVM 0.19.0. At fault: the virtual machine.
Expected: (), as on the interpreter.
Actual: "Incorrect number of type args: Expected 0 but got 1".
Likely cause: lambda lifting loses the function's own type parameters when it makes a closure.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: ()) -> () {
  (fn [A]() -> () { %x })()
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(())
