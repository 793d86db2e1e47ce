"""A number in an attribute of a dict subclass is not guarded while the dict is empty, so the code is reused
for another.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 2.0.
Actual: 1.0.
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


compiled = torch.compile(backend="eager", fullgraph=True)


class Fallback(dict):
    def __init__(self, value):
        self.value = value

    def __missing__(self, key):
        return self.value


@compiled
def step(r, x):
    return r[0] + x


step(Fallback(0), torch.tensor(1.0))
result = step(Fallback(1), torch.tensor(1.0))
check(result, np.array(2.0, "float32"))
