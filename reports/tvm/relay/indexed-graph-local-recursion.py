"""SimplifyExpr crashes on a local recursive function that binds the result of its own call.

TVM 0.19.0. At fault: SimplifyExpr, and so every build for the virtual machine.
Expected: the module, unchanged.
Actual: "Check failed: (lhs && rhs) is false: LCA(1, 5) on graph".
Likely cause: the post-dominator tree of the pattern matcher is built as if the graph had no cycle.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> fn () -> () {
  let %f = fn () -> () {
    let %a = %f();
    %a
  };
  %f
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.SimplifyExpr()(mod)
mod = relay.transform.InferType()(mod)
