"""A write to the keywords of a functools.partial is not seen by its next call.

PyTorch 2.13.0+cpu. First wrong stage: torch-dynamo.
Expected: 1.
Actual: 0.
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


compiled = torch.compile(backend="eager")


def in_partial(value):
    return partial(lambda value: value, value=value)


@compiled
def main():
    r = in_partial(torch.tensor(0, dtype=torch.int32))
    r.keywords["value"] = torch.tensor(1, dtype=torch.int32)
    return r()


def run():
    return main()


result = run()
check(result, np.array(1, "int32"))
