"""strided_slice with slice_mode="size" reads past the end of a dynamic axis.

TVM 0.19.0. At fault: the interpreter.
Expected: one element, as for the same shape when it is static.
Actual: two elements.
Likely cause: the shape function does not clamp begin + size to the axis.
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
def @main(%x: Tensor[(?), int32]) -> Tensor[(?), int32] {
  strided_slice(%x, begin=[1], end=[2], strides=[], axes=None, slice_mode="size")
}
"""
mod = relay.parse(TEXT)
main = relay.create_executor("debug", mod, target="llvm").evaluate()
result = main(np.array([0, 0], "int32"))
check(result, np.array([0], "int32"))
