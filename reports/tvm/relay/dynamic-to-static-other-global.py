"""DynamicToStatic makes an ill-typed module when a dyn operator is in a global other than @main.

TVM 0.19.0. At fault: DynamicToStatic.
Expected: a module with the same meaning.
Actual: "`float32` does not match `()`".
Likely cause: to infer an operand's type, it puts that operand in place of the function's body, which the
function's users then see.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @f(%a: float32) -> () {
  let %b = dyn.reshape(%a, meta[relay.Constant][0], newshape=[1]);
  ()
}

def @main() -> fn (float32) -> () {
  @f
}
"""
constants = [relay.const(np.array([0], "int32"))]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
mod = relay.transform.DynamicToStatic()(mod)
mod = relay.transform.InferType()(mod)
