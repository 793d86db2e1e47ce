"""PartialEvaluate unrolls a loop with a run-time bound once for each value of its static counter.

TVM 0.19.0. At fault: PartialEvaluate.
Expected: the pass ends; the loop runs at most three times.
Actual: it is still running after a minute.
Likely cause: a smaller integer argument counts as progress of fuel, even under a branch that is not known,
and nothing limits the total.
"""

import os
import signal

from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"

TEXT = """#[version = "0.0.5"]
def @count(%i: int32, %stop: int32) -> int32 {
  if (%i == %stop) { %i } else { @count(%i - 1, %stop) }
}

def @main(%x: int32) -> int32 {
  @count(2147483647, 2147483647 - floor_mod(%x, 4))
}
"""
mod = relay.parse(TEXT)
signal.alarm(60)
mod = relay.transform.PartialEvaluate()(mod)
