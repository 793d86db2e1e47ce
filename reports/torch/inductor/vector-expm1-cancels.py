"""A vectorized expm1 is exp(x) - 1, so it loses a small x.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 0.007843098 and 1.1754944e-38.
Actual: 0.007843137 and 0.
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
    return x.expm1()


def run(x):
    return main(x)


result = run(
    torch.tensor(
        [0.0078125, 1.1754944e-38, 9.1835e-41, torch.nan, torch.nan, 0.0, 0.0, 1.0, 0.5], dtype=torch.float32
    )
)
check(
    result,
    np.array(
        [0.007843098, 1.1754944e-38, 9.1835e-41, np.nan, np.nan, 0.0, 0.0, 1.7182819, 0.6487213], "float32"
    ),
    [8.47e-09, 2.26e-44, 1.13e-44, 0.0, 0.0, 1.13e-44, 1.13e-44, 1.69e-06, 6.02e-07],
)
