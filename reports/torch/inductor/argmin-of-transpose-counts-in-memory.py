"""An argmin over all axes of a value computed from a transpose gives the place in memory, not the index.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 3.
Actual: 1.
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
def main(x, y):
    return torch.div(x.transpose(0, 1), y).argmin()


x = torch.zeros(3, 3)
x[0, 1] = -1
result = main(x, torch.tensor(2.0))
check(result, np.array(3, "int64"))
