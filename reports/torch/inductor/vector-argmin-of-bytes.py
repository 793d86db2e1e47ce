"""A vectorized argmin of uint8 gives a wrong index.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 14.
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
compiled = torch.compile(backend="inductor")


C = torch.tensor([[13, 11, 10, 15], [23, 20, 17, 11], [19, 23, 11, 19], [12, 9, 6, 10]], dtype=torch.uint8)


@compiled
def main():
    return C.argmin(keepdim=False).int()


@compiled
def update():
    out = main()
    out = out.clone()
    return out


def run():
    return update()


result = run()
check(result, np.array(14, "int32"))
