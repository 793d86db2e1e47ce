"""PartialEvaluate turns a closure into one that only calls itself.

TVM 0.19.0. At fault: PartialEvaluate, on the output of LambdaLift.
Expected: (), as without the pass.
Actual: the result holds `let %f = fn () { %f() }`, and the interpreter overflows its stack.
Likely cause: a closure that is made while its own function is being unfolded has no fuel, so its body
becomes a call of the closure itself.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> () {
  let %r = ref(1);
  let %f = fn () -> () {
    if (0 < ref_read(%r)) {
      ref_write(%r, 0);
      %f()
    } else {
      ()
    }
  };
  %f()
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.LambdaLift()(mod)
mod = relay.transform.InferType()(mod)
mod = relay.transform.PartialEvaluate()(mod)
mod = relay.transform.InferType()(mod)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
