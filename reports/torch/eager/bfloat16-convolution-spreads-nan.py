"""With oneDNN, a dilated convolution of bfloat16 gives NaN also in windows that do not hold the input's
infinity.

PyTorch 2.13.0+cpu. First wrong stage: torch-plain.
Expected: [0, nan, 0, nan].
Actual: [nan, nan, nan, nan].
"""

import numpy as np
import torch
import torch.nn.functional as F


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


def compiled(function):
    return function


@compiled
def main(x, y):
    return F.conv2d(F.pad(x, (1, 2, 2, 1)), y, None, (1, 1), 0, (2, 2), 1)


def run(x, y):
    return main(x, y)


result = run(
    torch.tensor([[[[0.0, 0.0, 0.0, 0.0, torch.inf], [0.0, 0.0, 0.0, 0.0, 0.0]]]], dtype=torch.bfloat16),
    torch.tensor([[[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]]], dtype=torch.bfloat16),
)
assert result.dtype == torch.bfloat16, result
check(result.float(), np.array([[[[0.0, np.nan, 0.0, np.nan]]]], "float32"))
