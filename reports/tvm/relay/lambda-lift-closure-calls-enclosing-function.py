"""LambdaLift leaves a variable free when a closure calls the recursive closure that it is in.

TVM 0.19.0. At fault: relay.LambdaLift.
Expected: a module with no free variable.
Actual: "contains free variables: [Var(x...".
Likely cause: the recursive call becomes a call of the lifted function on its captures, which the inner
closure did not capture.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: float32) -> float32 {
  let %f = fn () -> float32 {
    if (False) { (fn () { %f() })() } else { %x }
  };
  0f
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.LambdaLift()(mod)
mod = relay.transform.InferType()(mod)
