"""Device planning crashes on an if that chooses between higher-order functions.

TVM 0.19.0. At fault: PlanDevices, which every build runs.
Expected: a closure.
Actual: "Device domains ... do not have the same kind and can't be unified".
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> fn (fn () -> ()) -> () {
  if (False) { fn (%f: fn () -> ()) { () } } else { fn (%g: fn () -> ()) { () } }
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
