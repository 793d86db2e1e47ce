"""PartialEvaluate crashes on a match that it can only partly decide.

TVM 0.19.0. At fault: PartialEvaluate.
Expected: a module with the same meaning.
Actual: "Check failed: env_.back().locals.count(v) == 0".
Likely cause: trying a pattern binds its variables; when the outcome is unknown, they are bound again in the
same frame.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: ()) -> () {
  match ((0, %x)) {
    (%a, ()) => (),
  }
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.PartialEvaluate()(mod)
mod = relay.transform.InferType()(mod)
