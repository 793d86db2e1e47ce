"""Fusion moves a read of a new tensor before the index_copy_ calls that fill it, so it sees the zeros.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 3 at [0, 0].
Actual: 0.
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
def main(r, y, places):
    a = torch.where(r[:, places].gt(r.t()), y.flip(0), 3)
    whole = a.new_zeros(3, 3)
    whole.index_copy_(1, torch.arange(0, 2), a[:, torch.arange(1, 3)])
    whole.index_copy_(1, torch.arange(2, 3), a[:, torch.arange(0, 1)])
    return a, whole - r, r.t() + r


result = main(torch.arange(9).view(3, 3), torch.ones(3, 3, dtype=torch.int64), torch.tensor([1, 0, 2]))
check(result[1], np.array([[3, 2, -1], [0, -1, -4], [-5, -4, -7]], "int64"))
