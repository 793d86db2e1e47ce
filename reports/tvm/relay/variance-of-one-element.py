"""The unbiased variance of one element does not compile.

TVM 0.19.0. At fault: the interpreter.
Expected: NaN, as in NumPy.
Actual: "Divide by zero".
Likely cause: the constant folder refuses a float division by zero.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> float32 {
  variance(meta[relay.Constant][0], meta[relay.Constant][0], unbiased=True)
}
"""
constants = [relay.const(np.array([0.0], "float32"), "float32")]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
