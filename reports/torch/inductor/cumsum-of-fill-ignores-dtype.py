"""The pattern for a cumsum of a filled tensor ignores its dtype, so int32 gives int64.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: dtype int32.
Actual: dtype int64.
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
def main(x):
    return torch.full_like(x, -1).cumsum(-1, dtype=torch.int32)


result = main(torch.tensor([[-6], [8], [10], [4]], dtype=torch.int32))
check(result, np.array([[-1], [-1], [-1], [-1]], "int32"))
