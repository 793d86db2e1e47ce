"""The item() of a float64 is rounded to float32 when it is returned.

PyTorch 2.13.0+cpu. First wrong stage: torch-inductor.
Expected: 0.5493061443340549.
Actual: 0.5493061542510986.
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
def main():
    return torch.scalar_tensor(0.5, dtype=torch.float64).atanh().item()


@compiled
def update():
    out = main()
    return out


def run():
    return update()


result = run()
assert type(result) is float, result
check(np.array(result, "float64"), np.array(0.5493061443340549, "float64"), 2.8e-15)
