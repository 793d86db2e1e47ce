"""A write to a function's __defaults__ is not seen by its next call.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 1.0.
Actual: 0.0.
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


compiled = torch.compile(backend="eager")


def in_defaults(value):
    return lambda value=value: value


@compiled
def main():
    r = in_defaults(0)
    r.__defaults__ = (1,)
    return torch.scalar_tensor(r(), dtype=torch.int32)[None].prod(0, dtype=torch.float32)


@compiled
def update():
    out = main()
    out = out.clone()
    return out


def run():
    return update()


result = run()
check(result, np.array(1.0, "float32"))
