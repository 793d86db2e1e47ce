"""The vectorized fmod gives NaN when the quotient overflows. The scalar one is right.

PyTorch 2.13.0+cpu. First wrong stage: torch-plain.
Expected: a finite remainder.
Actual: nan.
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


def compiled(function):
    return function


@compiled
def main(x, y):
    return x.fmod(y)


@compiled
def update(x, y):
    out = main(x, y)
    out = out.clone()
    out = x.copy_(out)
    y.fill_(1)
    return out


def run(x, y):
    return update(x.clone(), y.clone())


result = run(
    torch.tensor(
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.4028235e38, -0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        dtype=torch.float32,
    ),
    torch.tensor(
        [0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.4639553, 0.4819281, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0],
        dtype=torch.float32,
    ),
)
check(
    result,
    np.array(
        [
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            0.030775070190429688,
            -0.0,
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            np.nan,
            np.nan,
        ],
        "float32",
    ),
)
