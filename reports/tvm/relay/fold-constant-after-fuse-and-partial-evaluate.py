"""FoldConstant crashes on a fused module that PartialEvaluate has been through.

TVM 0.19.0. At fault: relay.FoldConstant.
Expected: the module, unchanged.
Actual: "Check failed: inside_primitive_ == false".
"""

import os

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @main(%x: int32) -> bool {
  %x < 0
}
"""
mod = relay.parse(TEXT)
mod = relay.transform.FuseOps()(mod)
mod = relay.transform.InferType()(mod)
mod = relay.transform.PartialEvaluate()(mod)
mod = relay.transform.InferType()(mod)
mod = relay.transform.FoldConstant()(mod)
mod = relay.transform.InferType()(mod)
