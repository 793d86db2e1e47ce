"""DynamicToStatic crashes on a module that uses a data type.

TVM 0.19.0. At fault: DynamicToStatic.
Expected: the module, unchanged.
Actual: "There is no definition of GlobalTypeVar".
Likely cause: it infers types in a new module that lacks the type definitions and the other globals; a call
of a global fails too.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
type T11 { T11a }

def @main() -> T11 {
  T11a
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.DynamicToStatic()(mod)
mod = relay.transform.InferType()(mod)
