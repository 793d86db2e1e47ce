"""A write to the `args` of a user's exception is not seen by the next read.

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


class Result(Exception):
    pass


@compiled
def main():
    r = Result(torch.tensor(0.0, dtype=torch.float32))
    r.args = (torch.tensor(1.0, dtype=torch.float32),)
    return r.args[0]


def run():
    return main()


result = run()
check(result, np.array(1.0, "float32"))
