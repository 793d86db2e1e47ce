"""nn.layer_norm on float64 uses an epsilon that is rounded to float32.

TVM 0.19.0. At fault: SimplifyInference, which every build runs.
Expected: 0.9999977777851852, to within 6e-15.
Actual: 0.9999977777852412. The error is small: 500 units in the last place.
Likely cause: the attribute is a double, and passes through a float on its way to a constant.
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
    assert np.all(same | close), f"expected {expected.tolist()}, got {actual.tolist()}"


TEXT = """#[version = "0.0.5"]
def @main() -> Tensor[(2), float64] {
  nn.layer_norm(meta[relay.Constant][0], meta[relay.Constant][1], meta[relay.Constant][2])
}
"""
constants = [
    relay.const(np.array([0.0, 3.0], "float64"), "float64"),
    relay.const(np.array([0.0, 1.0], "float64"), "float64"),
    relay.const(np.array([0.0, 0.0], "float64"), "float64"),
]
mod = relay.parse(TEXT, init_meta_table={"relay.Constant": constants})
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main()
check(result, np.array([0.0, 0.9999977777851852], "float64"), rounding=[0.0, 5.83e-15])
