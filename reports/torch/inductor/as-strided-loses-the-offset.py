"""as_strided of a view that was written in place reads from the start of the storage, not from the view's
offset.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 0.7954613.
Actual: 0.0.
"""

import numpy as np
import torch


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


torch._inductor.config.emulate_precision_casts = True
compiled = torch.compile(backend="inductor", dynamic=True)


def row_holding(value):
    row = value.new_zeros((3, *value.shape))[1]
    return row.copy_(value)


@compiled
def main():
    return (
        row_holding(torch.full((), 0.6327586770057678, dtype=torch.float32))
        .sqrt_()
        .contiguous()
        .as_strided([], [])
    )


def run():
    return main()


result = run()
check(result, np.array(0.7954613, "float32"), 1.81e-07)
