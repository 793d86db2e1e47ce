"""PartialEvaluate crashes on a match? that no clause is known to fit.

TVM 0.19.0. At fault: relay.PartialEvaluate.
Expected: a module that fails only if the match is run.
Actual: "No case Match" while compiling.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
type List { Cons, Nil }

def @main() -> () {
  match? (Nil) {
    Cons => (),
  }
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.PartialEvaluate()(mod)
mod = relay.transform.InferType()(mod)
