"""Code that was compiled for a tensor and a view of it is reused for two that are apart, and writes into the
wrong one.

PyTorch 2.13.0+cpu. First wrong stage: torch-aot.
Expected: [0.0].
Actual: [1.0].
"""

from functools import partial

import numpy as np
import torch


def check(actual, expected, slack=0):
    """`slack` is how far rounding may move each element."""
    actual = actual.numpy() if hasattr(actual, "numpy") else np.asarray(actual)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape), (actual, expected)
    near = abs(actual.astype("float64") - expected.astype("float64")) <= slack if np.any(slack) else False
    same = (actual == expected) | ((actual != actual) & (expected != expected)) | near | np.isinf(slack)
    assert np.all(same), f"expected {expected.tolist()}, got {actual.tolist()}"


compiled = torch.compile(backend="aot_eager", dynamic=True, fullgraph=True)


def with_base(value):
    base = value.new_zeros((3, *value.shape))
    return base, base[1].copy_(value)


def main():
    r = with_base(torch.tensor([0.0], dtype=torch.float32))
    s = with_base(torch.tensor([1.0], dtype=torch.float32))

    @compiled
    def f(r, r2):
        torch.where(torch.tensor(True), r[1].clone(), r2[0][1], out=r2[0][1])
        return ()

    f = partial(f, r)
    f(r)
    f(s)
    return s[1][None].flip(0)[0]


def run():
    return main()


result = run()
check(result, np.array([0.0], "float32"))
