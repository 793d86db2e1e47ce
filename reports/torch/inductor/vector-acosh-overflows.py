"""A vectorized acosh of a large float gives infinity, where plain PyTorch is right.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 48.833332.
Actual: inf.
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
compiled = torch.compile(backend="inductor", fullgraph=True)


@compiled
def main(x):
    return torch.acosh(x)


result = main(torch.full((32,), 8.07266e20, dtype=torch.float32))
check(result, np.full(32, 48.833332, "float32"), 4.7e-05)
