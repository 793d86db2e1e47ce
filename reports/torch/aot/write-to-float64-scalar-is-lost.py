"""A write to an argument that is a float64 tensor with no axes is dropped, unless tensorify_python_scalars is
off.

PyTorch 2.13.0+cpu. First wrong stage: torch-aot.
Expected: 0.4538665863029929.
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


compiled = torch.compile(backend="aot_eager")


@compiled
def step(r):
    r.copy_(torch.tensor(0.4538665863029929, dtype=torch.float64))
    return ()


r = torch.tensor(0.0, dtype=torch.float64)
step(r)
check(r, np.array(0.4538665863029929, "float64"))
