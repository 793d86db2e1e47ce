"""The VM compiler crashes on the output of LambdaLift.

TVM 0.19.0. At fault: LambdaLift, then the virtual machine.
Expected: it compiles, as it does without the pass.
Actual: "Check failed: (f->body.as<FunctionNode>())".
Likely cause: the build converts the lifted closure to A-normal form, after which its body is no longer a
function literal.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: int32) -> fn () -> int32 {
  fn () { %x }
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.LambdaLift()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("vm", mod, target="llvm").evaluate()
result = main(np.array(0, "int32"))
