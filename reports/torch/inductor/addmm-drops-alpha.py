"""The pattern that makes addmm of a product and an add drops the alpha, so a subtraction adds.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 42 at [0, 0].
Actual: 56.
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
def main(x, y, z):
    return torch.add(torch.inner(x, z), y, alpha=-1)


result = main(
    torch.tensor([[4.0, 6.0, 1.0, 5.0], [11.0, 2.0, 10.0, 12.0]]),
    torch.tensor([[7.0, 11.0], [7.0, 6.0]]),
    torch.tensor([[6.0, 2.0, 3.0, 2.0], [4.0, 4.0, 7.0, 3.0]]),
)
check(result, np.array([[42, 51], [117, 152]], "float32"))
