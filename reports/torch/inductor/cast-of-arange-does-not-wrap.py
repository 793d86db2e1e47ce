"""A cast of an arange to int8 does not wrap if another cast follows it.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: -56.0 at [2].
Actual: 200.0.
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
compiled = torch.compile(backend="inductor")


@compiled
def main():
    t = torch.arange(0, 201, 100, dtype=torch.int64)
    return t.to(torch.int8).to(torch.float32)


result = main()
check(result, np.array([0, 100, -56], "float32"))
