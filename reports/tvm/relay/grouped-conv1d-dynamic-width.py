"""nn.conv1d with groups does not compile for a dynamic width.

TVM 0.19.0. At fault: the schedule, in any build.
Expected: a tensor of zeros.
Actual: "Failed to vectorize loop with extent any_dim".
Likely cause: the schedule vectorizes the width, whether or not it is static.
"""

import os

import numpy as np
from tvm import relay

os.environ["TOPHUB_LOCATION"] = "NONE"


def check(actual, expected, rounding=0):
    actual = actual.numpy()
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | np.isinf(rounding)
    close = np.abs(actual.astype("float64") - expected) < rounding
    assert np.all(same | close), f"expected {expected}, got {actual}"


TEXT = """#[version = "0.0.5"]
def @main(%x: Tensor[(2, 2, ?), float32]) -> Tensor[(2, 2, ?), float32] {
  nn.conv1d(%x, meta[relay.Constant][0], groups=2, channels=2, kernel_size=[1])
}
"""
constants = [relay.const(np.array([[[0.0]], [[0.0]]], "float32"))]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([[[0.0], [0.0]], [[0.0], [0.0]]], "float32"))
check(result, np.array([[[0.0], [0.0]], [[0.0], [0.0]]], "float32"))
