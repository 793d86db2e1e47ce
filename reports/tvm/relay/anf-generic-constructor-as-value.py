"""ToANormalForm makes an ill-typed module when a generic constructor is both bound and called.

TVM 0.19.0. At fault: ToANormalForm.
Expected: a well-typed module.
Actual: "Incorrect number of type args: Expected 0 but got 2".
Likely cause: the call is made to use the variable, whose type is one instance, and keeps its type
arguments.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
type T3[A, B] { T3a, T3b(T3[A, B]) }

def @main() -> T3[int32, int32] {
  let %f: fn (T3[int32, int32]) -> T3[int32, int32] = T3b;
  T3b(T3a)
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.ToANormalForm()(mod)
assert all(map(relay.analysis.well_formed, mod.functions.values())), mod
mod = relay.transform.InferType()(mod)
