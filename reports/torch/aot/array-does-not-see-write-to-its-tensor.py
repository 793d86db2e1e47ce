"""A NumPy array that is given beside its tensor does not see a write to the tensor.

PyTorch 2.13.0+cpu. First wrong stage: torch-aot.
Expected: [1].
Actual: [0].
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


compiled = torch.compile(backend="aot_eager", dynamic=True)


def with_array(value):
    base = value.clone()
    return base, base if base.dtype == torch.bfloat16 else base.numpy()


def main():
    r = with_array(torch.tensor([0], dtype=torch.int32))

    @compiled
    def step(r):
        r[0].data.copy_(torch.tensor([1], dtype=torch.int32))
        r[0].data.copy_(torch.as_tensor(r[1]))
        return ()

    step(r)
    return torch.as_tensor(r[1]).clone()


def run():
    return main()


result = run()
check(result, np.array([1], "int32"))
