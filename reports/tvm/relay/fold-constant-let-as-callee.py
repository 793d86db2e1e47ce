"""A constant is left unbound when a let that uses it is called.

TVM 0.19.0. At fault: FoldConstant, which every build for the virtual machine runs.
Expected: (), as on the interpreter.
Actual: "Function ... contains free variables".
Likely cause: FoldConstant drops the binding of the constant, but does not substitute it inside a callee.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> () {
  let %a = 0;
  (
    let %b = %a > 0;
    fn () { () }
  )()
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main()
