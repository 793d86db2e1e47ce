"""erf on float16 type-checks, but does not compile.

TVM 0.19.0. At fault: LLVM code generation, in any build.
Expected: 0.
Actual: "unknown intrinsic Op(tir.erf)".
Likely cause: nothing lowers tir.erf for float16.
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main() -> float16 {
  erf(0f16)
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
